package funcs

import (
	"encoding/base64"
	"hash"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func text(f func(string) string) *Func {
	return strict(func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(f(args[0].AsString())), nil
	}, cty.String)
}

func test(f func(string, string) bool) *Func {
	return strict(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(f(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func digest(algorithm func() hash.Hash, encode func([]byte) string) *Func {
	return text(func(s string) string {
		h := algorithm()
		h.Write([]byte(s))
		return encode(h.Sum(nil))
	})
}

// base64decode replaces the library's, which logs a result that is not UTF-8, and so may log a key.
func base64decode(args []cty.Value) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil || !utf8.Valid(decoded) {
		return cty.NilVal, errArguments
	}
	return cty.StringVal(string(decoded)), nil
}

// slashed returns the regular expression in a search string that is written between slashes.
func slashed(search string) (string, bool) {
	if len(search) > 1 && search[0] == '/' && search[len(search)-1] == '/' {
		return search[1 : len(search)-1], true
	}
	return "", false
}

func replace(args []cty.Value) (cty.Value, error) {
	if pattern, ok := slashed(args[1].AsString()); ok {
		if rescanWork(pattern, args[0].AsString()) > mostRescanWork {
			return cty.UnknownVal(cty.String), nil
		}
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return cty.StringVal(strings.ReplaceAll(args[0].AsString(), args[1].AsString(), args[2].AsString())), nil
}

func timecmp(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i := range times {
		var err error
		if times[i], err = time.Parse(time.RFC3339, args[i].AsString()); err != nil {
			return cty.NilVal, errArguments
		}
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}
