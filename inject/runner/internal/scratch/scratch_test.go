package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestALedgerDropsItsOldestRecords(t *testing.T) {
	l := Ledger[int]{Dir: t.TempDir()}
	for i := range maxRecords {
		path := l.path(fmt.Sprint(i))
		if err := os.WriteFile(path, []byte("1"), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	if err := l.Update("0", func(n *int) { *n++ }); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]int{"0": 2, "1": 0, fmt.Sprint(maxRecords - 1): 1} {
		if got, err := l.Get(key); got != want || err != nil {
			t.Errorf("record %s is %d, %v; want %d", key, got, err, want)
		}
	}
}

func TestADamagedRecordIsAnErrorThatQuotesNothing(t *testing.T) {
	l := Ledger[int]{Dir: filepath.Join(t.TempDir(), "l")}
	if err := l.Update("k", func(*int) {}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(l.path("k"), []byte("1.234567"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Get("k"); err == nil || strings.Contains(err.Error(), "1.234567") {
		t.Errorf("got %v", err)
	}
}
