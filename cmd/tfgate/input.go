package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfgate/tfgate/cmd/tfgate/internal/manifest"
	"github.com/tfgate/tfgate/inject"
	"github.com/tfgate/tfgate/policy"
	"github.com/tfgate/tfgate/webhook"
)

const stdinName = "stdin"

func loadInjector(configFile string) (*inject.Injector, error) {
	if configFile == "" {
		return inject.New(nil)
	}
	_, text, err := readText(nil, configFile)
	if err != nil {
		return nil, err
	}
	injector, err := inject.New(text)
	if err != nil {
		return nil, fmt.Errorf("configuration %s:\n%w", configFile, err)
	}
	return injector, nil
}

// readText reads a file, or stdin for "-", and returns its name for messages.
func readText(stdin io.Reader, path string) (name string, text []byte, err error) {
	name, from := stdinName, stdin
	if path != "-" || stdin == nil {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		name, from = path, file
	}
	if text, err = manifest.Text(from); err != nil {
		return "", nil, fmt.Errorf("%s: %w", name, err)
	}
	return name, text, nil
}

// reviewAll answers for each object, with all of them standing in for the cluster.
func reviewAll(ctx context.Context, offline *webhook.Offline, objects []manifest.Object) ([]webhook.Verdict, error) {
	for _, o := range objects {
		if err := offline.Add(o.JSON); err != nil {
			return nil, fmt.Errorf("%s:%d: %s: %w", o.File, o.Line, o.Title, err)
		}
	}
	verdicts := make([]webhook.Verdict, len(objects))
	for i, o := range objects {
		var err error
		if verdicts[i], err = offline.Review(ctx, o.JSON); err != nil {
			return nil, fmt.Errorf("%s:%d: %s: %w", o.File, o.Line, o.Title, err)
		}
		for j, f := range verdicts[i].Findings {
			verdicts[i].Findings[j] = inManifest(o, f)
		}
	}
	return verdicts, nil
}

// inManifest places a finding at its object, in a file that an editor or CI can open. The place within a ConfigMap moves into the message.
func inManifest(o manifest.Object, f policy.Finding) policy.Finding {
	within := policy.Finding{File: f.File, Line: f.Line, Column: f.Column, Message: f.Message}
	f.File, f.Line, f.Column, f.EndColumn, f.Snippet = o.File, o.Line, 0, 0, ""
	f.Message = o.Title + ": " + within.String()
	if f.Rule == "" {
		f.Rule = "admission"
	}
	return f
}

func oneOf(flag, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not known; use one of %s", flag, value, strings.Join(choices, ", "))
}

func needArgs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s, or - for standard input; see `%s --help`", what, cmd.CommandPath())
		}
		return nil
	}
}

func readManifests(stdin io.Reader, paths []string) ([]manifest.Object, error) {
	var objects []manifest.Object
	for _, path := range paths {
		name, text, err := readText(stdin, path)
		if err != nil {
			return nil, err
		}
		more, err := manifest.Parse(name, text)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	if len(objects) == 0 {
		return nil, errors.New("the input holds no Kubernetes object")
	}
	return objects, nil
}

// readManifestFolders takes the files of a folder that `kubectl apply -f` would.
func readManifestFolders(stdin io.Reader, paths []string) ([]manifest.Object, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	return readManifests(stdin, files)
}
