// Package sandbox starts a program where it sees its own files and the system's, and no store, market
// data, other process or network. Linux's namespaces enforce that, through bubblewrap.
package sandbox

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/internal/errkind"
)

// Policy is what the user allows a program, beyond the files that its command names.
type Policy struct {
	// Read lists files and folders. Market data and stores in them stay hidden.
	Read []string
	// Connect lists the servers that it may reach. With none it has no network.
	Connect []Server
	// Secrets lists the paths of the store and its credentials.
	Secrets []string
}

// isolation gives a program its own processes, network and root folder, which is in memory and goes with it.
// A session of its own keeps it from the user's terminal.
var isolation = strings.Fields("--unshare-all --cap-drop ALL --new-session --proc /proc --dev /dev --dir /tmp --dir /etc")

// Available returns the reason why this system has no sandbox, or nil if it has one.
func Available() error {
	_, err := bubblewrap()
	return err
}

// bubblewrap finds the program and tries it, since a system may forbid the namespaces that it needs.
var bubblewrap = sync.OnceValues(func() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errkind.Errorf("--sandbox needs Linux and bubblewrap, and this is %s; run it in a Linux virtual machine", runtime.GOOS)
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errkind.Errorf("--sandbox needs bubblewrap; install it, as with `apt install bubblewrap`: %w", err)
	}
	trial := slices.Concat(isolation, mounts(systemPaths()), []string{"/bin/sh", "-c", ":"})
	if said, err := exec.Command(path, trial...).CombinedOutput(); err != nil {
		return "", errkind.Errorf("--sandbox needs bubblewrap to make user namespaces, which this system or container does not allow (%w): %s",
			err, strings.TrimSpace(string(said)))
	}
	return path, nil
})

// Environment keeps only the variables that an interpreter needs, and those that are named as passed.
func Environment(env, passed []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(toolVariables, name) && !slices.Contains(passed, name)
	})
}

var toolVariables = strings.Fields(`PATH HOME USER LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH PYTHONUNBUFFERED PYTHONPATH PYTHONHASHSEED
	VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION RBENV_VERSION JAVA_HOME OMP_NUM_THREADS`)
