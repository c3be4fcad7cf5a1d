package handler

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfgate/tfgate/cmd/terraform-provider-custom/internal/value"
)

var text = value.String

func create(secret string) Request {
	return Request{
		Action: Create, Mode: Resource, ID: value.Null, Properties: value.Null, SensitiveProperties: text(secret),
		OldProperties: value.Null, OldSensitiveProperties: value.Null, Outputs: value.Null, SensitiveOutputs: value.Null,
	}
}

func sh(ctx context.Context, script string, request Request) Result {
	return (&Runner{Grace: 2 * time.Second}).Run(ctx, Command{"sh", "-c", script}, request, time.Hour)
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Error("gave up waiting")
			return
		}
	}
}

func ended(id string) bool {
	pid, _ := strconv.Atoi(id)
	stat, _ := os.ReadFile("/proc/" + id + "/stat")
	return pid > 1 && (syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z "))
}

func TestChildThatHoldsThePipesIsNotAwaited(t *testing.T) {
	t.Parallel()
	// The request is larger than a pipe, and nobody reads it.
	result := sh(t.Context(), `exec 3<&0; sleep 600 <&3 & echo "{\"id\": $!}"`, create(strings.Repeat("x", 1<<20)))
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	eventually(t, func() bool { return ended(result.ID) })
}

func TestDaemonInItsOwnSessionStays(t *testing.T) {
	t.Parallel()
	if _, missing := (Command{"setsid"}).Missing(); missing && os.Getenv("CI") == "" {
		t.Skip("macOS has no setsid")
	}
	result := sh(t.Context(), `{ setsid sh -c 'echo "{\"id\": $$}"; exec sleep 600 >&2' & } | head -n 1`, create(""))
	pid, err := strconv.Atoi(result.ID)
	if result.Err != nil || err != nil || ended(result.ID) {
		t.Fatalf("id %q, %v", result.ID, result.Err)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

func TestHandlerThatIgnoresSIGTERMIsKilled(t *testing.T) {
	t.Parallel()
	ready := filepath.Join(t.TempDir(), "ready")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		eventually(t, func() bool { _, err := os.Stat(ready); return err == nil })
	}()
	result := sh(ctx, `trap '' TERM; sleep 600 & echo "{\"id\": $!}"; : >'`+ready+`'; wait`, create(""))
	if result.Err == nil || !strings.Contains(result.Err.Error(), "was interrupted") {
		t.Fatal(result.Err)
	}
	eventually(t, func() bool { return ended(result.ID) })

	if result = sh(ctx, `echo '{"id": 1}'`, create("")); result.Err == nil || !result.Silent {
		t.Error("a handler was started after the interrupt")
	}
}

func TestLogIsBounded(t *testing.T) {
	t.Parallel()
	result := sh(t.Context(), `yes "a long line" | head -n 500000 >&2; printf 'the \033[1mend' >&2; exit 1`, create("1"))
	message := result.Err.Error()
	if len(result.Log) > maxLogBytes+len(masked) || strings.Count(message, "\n") > shownLines+2 || !strings.HasSuffix(message, "the [1mend") || !strings.Contains(message, "exit status 1") {
		t.Errorf("%d bytes of log, and: %s", len(result.Log), message)
	}
}

func TestSecretCutByTheLogsLimitIsHidden(t *testing.T) {
	t.Parallel()
	result := sh(t.Context(), "{ printf head-of-the-TAIL; head -c "+strconv.Itoa(maxLogBytes-4)+" /dev/zero | tr '\\0' .; } >&2", create("head-of-the-TAIL"))
	if strings.Contains(result.Log, "TAIL") || !strings.HasSuffix(result.Log, "...") {
		t.Errorf("%.40s", result.Log)
	}
}

func TestErrorsHideSecrets(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		`echo '{"error": "bad password hunter_two"}'`,
		`echo '{"hunter_two": 1}'`,
		`echo 'hunter_two'`,
		`echo made_two >&2; echo '{"sensitive_outputs": {"k": "made_two"}}{"sensitive_outputs": {"k": "later"}}'; exit 1`,
		`echo made_two >&2; echo "{'sensitive_outputs': {'k': 'made_two'}}"`,
		`echo made_two >&2; echo '{"sensitive_outputs": {"k": made_two}}'`,
		`echo made_two >&2; printf '{"sensitive_outputs": {"k": "made_two'`,
	} {
		if result := sh(t.Context(), script, create("hunter_two")); result.Err == nil || strings.Contains(result.Err.Error()+result.Log, "_two") {
			t.Errorf("%s: %v", script, result.Err)
		}
	}
}

func TestMask(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("user:swordfish-swordfish"))
	for _, c := range [][3]string{
		{"swordfish", "a swordfish!", "a (sensitive)!"},
		{"abab", "xababab", "x(sensitive)"},
		{"42", "pin 42, port 8042", "pin (sensitive), port 8042"},
		{"", "nothing", "nothing"},
		{"p&ss wörd", `"p&ss w\u00f6rd" p%26ss+w%C3%B6rd "p\u0026ss wörd"`, `"(sensitive)" (sensitive) "(sensitive)"`},
		{"line one\nline two\n", "> line one\n> line two", "> (sensitive)\n> (sensitive)"},
		{"left'right", `'left'\''right'`, `'(sensitive)'\''(sensitive)'`},
		{"swordfish-swordfish", "Basic " + basic, "Basic dXNlcjpz(sensitive)"},
	} {
		if got := newMask([]string{c[0]}).hide(c[1], false); got != c[2] {
			t.Errorf("%q in %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestCannotStartSaysWhy(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"bare": "echo", "crlf": "#!/bin/sh\r\n", "plain": "#!/bin/sh\n"} {
		mode := map[bool]os.FileMode{true: 0o644, false: 0o755}[name == "plain"]
		if err := os.WriteFile(name, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
	for program, want := range map[string]string{
		"bare": `write "./bare"`, "./bare": "must start with", "./crlf": "carriage return", "./plain": "make it executable",
		"sh bare": "give arguments as a list", "./absent": "no such file",
	} {
		if result := new(Runner).Run(t.Context(), Command{program}, create(""), time.Hour); result.Err == nil || !strings.Contains(result.Err.Error(), want) {
			t.Errorf("%s: got %v, want %q", program, result.Err, want)
		}
	}
}

// A failed read is only a warning where the handler is missing, so nothing else may be taken for that.
func TestOnlyAFileCanBeMissing(t *testing.T) {
	for want, commands := range map[bool][]Command{
		true:  {{"./absent"}, {"sh", "absent.sh"}, {"sh", "-e", "in/absent"}},
		false: {{"sh", "run_test.go"}, {"sh", "-m", "acme.handler"}, {"sh", "-ec", "./run.sh read"}, {"sh", "@acme/handler"}},
	} {
		for _, command := range commands {
			if _, got := command.Missing(); got != want {
				t.Errorf("%q: missing is %t", []string(command), got)
			}
		}
	}
}
