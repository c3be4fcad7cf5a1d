//go:build !linux

package cluster

func inNetwork(string, func() error) error { return Available() }
