package sandbox

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// systemPatterns name the system's programs and libraries, and the settings that those read. They leave
// out the rest of /etc, /opt and /usr/src, where keys, stores and data are often kept.
var systemPatterns = strings.Fields(`
	/bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /home/linuxbrew/.linuxbrew
	/usr/bin /usr/sbin /usr/lib* /usr/share /usr/include /usr/local/bin /usr/local/sbin /usr/local/lib* /usr/local/share
	/etc/ld.so.* /etc/ld-musl* /etc/localtime /etc/timezone /etc/locale.alias /etc/os-release /etc/passwd /etc/group
	/etc/alternatives /etc/services /etc/protocols /etc/mime.types /etc/fonts
	/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/openssl.cnf /etc/ca-certificates /etc/crypto-policies
	/etc/python* /etc/perl /etc/php /etc/java* /etc/R /etc/matplotlibrc
	/sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage`)

// interpreters are the commands that come with a library of their own.
var interpreters = strings.Fields("python python3 pypy3 node ruby perl php lua Rscript julia java")

// The parts of an interpreter's installation that it needs, and those of a version manager such as pyenv.
var (
	installationParts = strings.Fields("bin lib lib64 libexec ssl conf release pyvenv.cfg share/zoneinfo share/julia")
	managerParts      = strings.Fields("shims bin libexec versions version plugins installs pyenv.d rbenv.d")
	// libraryPatterns tell an installation from any other folder that has a bin.
	libraryPatterns = strings.Fields("lib/python* lib/pypy* lib/node_modules lib/ruby lib/perl* lib/php lib/lua lib/R lib/julia lib/modules")
)

func systemPaths() []string {
	var paths []string
	for _, pattern := range systemPatterns {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		paths = append(paths, found...)
	}
	return paths
}

// addToolchains shows the commands among the words, and the interpreters on PATH, which a script may call.
func (v *View) addToolchains(words []string) {
	for _, name := range slices.Concat(interpreters, words) {
		v.addCommand(name)
	}
	if home, err := os.UserHomeDir(); err == nil {
		userPackages, _ := filepath.Glob(filepath.Join(home, ".local", "lib", "python*"))
		v.install("", userPackages...)
	}
	for _, dir := range ancestors(v.here) {
		v.addFile(filepath.Join(dir, ".python-version"))
		v.addFile(filepath.Join(dir, ".tool-versions"))
	}
}

func (v *View) addCommand(name string) {
	if path, err := exec.LookPath(name); err == nil && containing(v.system, path) == "" {
		v.addFile(v.whole(path))
	} else if err == nil && containing(v.system, resolved(path)) == "" {
		v.system = append(v.system, path) // for the links on the way
		v.addFile(resolved(path))
	}
}

// addRuntimeOf shows what a file needs in order to run: the installation that it is part of, its
// interpreter, or its Node packages.
func (v *View) addRuntimeOf(path string) {
	for _, each := range []string{path, resolved(path)} {
		dir := filepath.Dir(each)
		if prefix := filepath.Dir(dir); filepath.Base(dir) == "shims" {
			v.install(prefix, managerParts...)
		} else if filepath.Base(dir) == "bin" && isInstallation(prefix) {
			v.addInstallation(prefix)
		}
	}
	if hasExtension(path, []string{".js", ".mjs", ".cjs", ".ts"}) {
		for _, dir := range ancestors(filepath.Dir(path)) {
			v.addPackages(filepath.Join(dir, "node_modules"))
			v.addFile(filepath.Join(dir, "package.json"))
		}
	}
	head, _ := headOf(path)
	if line, found := bytes.CutPrefix(head, []byte("#!")); found {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		for word := range strings.FieldsSeq(string(line)) {
			v.addCommand(word)
		}
	}
}

func isInstallation(prefix string) bool {
	return slices.ContainsFunc(libraryPatterns, func(pattern string) bool {
		found, _ := filepath.Glob(filepath.Join(prefix, pattern))
		return len(found) > 0
	})
}

// addInstallation also follows a virtual environment to the Python that it was made from.
func (v *View) addInstallation(prefix string) {
	v.install(prefix, installationParts...)
	settings, _ := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
	for line := range strings.Lines(string(settings)) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == "home" {
			if base := filepath.Dir(strings.TrimSpace(value)); isInstallation(base) {
				v.install(base, installationParts...)
			}
		}
	}
}

// addPackages shows a folder whole if it is a virtual environment or holds Node's packages, and reports whether it is.
func (v *View) addPackages(dir string) bool {
	if filepath.Base(dir) == "node_modules" {
		v.install("", dir)
		return true
	}
	_, err := os.Stat(filepath.Join(dir, "pyvenv.cfg"))
	if err == nil {
		v.addInstallation(dir)
	}
	return err == nil
}

// install shows those parts of a folder that exist.
func (v *View) install(prefix string, parts ...string) {
	for _, part := range parts {
		path := filepath.Join(prefix, part)
		if _, err := os.Stat(path); err == nil && containing(v.system, path) == "" && !slices.Contains(v.installed, path) {
			v.installed = append(v.installed, path)
		}
	}
}
