package hostinfo

import "golang.org/x/sys/windows/registry"

// gitInstallations returns the folders that the installer of Git for Windows has recorded, for all users and
// then for this one.
func gitInstallations() (roots []string) {
	for _, hive := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
		key, err := registry.OpenKey(hive, `SOFTWARE\GitForWindows`, registry.QUERY_VALUE|registry.WOW64_64KEY)
		if err != nil {
			continue
		}
		root, _, err := key.GetStringValue("InstallPath")
		_ = key.Close() // it was only read
		if err == nil && root != "" {
			roots = append(roots, root)
		}
	}
	return roots
}
