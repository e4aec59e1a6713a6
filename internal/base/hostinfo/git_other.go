//go:build !windows

package hostinfo

func gitInstallations() []string { return nil }
