package lab

import (
	"fmt"
	"os"
	"strings"
)

// ProcValue returns a figure from one of a process's files in /proc, such as VmRSS from status.
func ProcValue(pid int, file, name string) (value float64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, fmt.Errorf("this benchmark needs Linux: %w", err)
	}
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+name+":")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		return 0, fmt.Errorf("/proc/%d/%s has no %s", pid, file, name)
	}
	return value, nil
}

// Megabytes returns a figure of a process's status, or 0 if it has gone.
func Megabytes(pid int, name string) float64 {
	kibibytes, _ := ProcValue(pid, "status", name)
	return kibibytes * 1024 / 1e6
}

// Family returns a process and its descendants.
func Family(root int) []int {
	family := []int{root}
	for i := 0; i < len(family); i++ {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", family[i]))
		for _, thread := range threads {
			children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", family[i], thread.Name()))
			for child := range strings.FieldsSeq(string(children)) {
				var pid int
				if _, err := fmt.Sscan(child, &pid); err == nil {
					family = append(family, pid)
				}
			}
		}
	}
	return family
}
