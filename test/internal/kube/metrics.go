package kube

import (
	"strconv"
	"strings"
)

// Metric returns the value of one series, such as `name{label="value"}`, in Prometheus's text format, or 0.
func Metric(page, series string) float64 {
	for line := range strings.Lines(page) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return value
		}
	}
	return 0
}
