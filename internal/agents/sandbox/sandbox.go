// Package sandbox starts a program where it sees its own files and the system's, and no store, market
// data, other process or network. Linux's namespaces enforce that, through bubblewrap.
package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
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
var isolation = strings.Fields("--unshare-all --cap-drop ALL --new-session --die-with-parent --proc /proc --dev /dev --dir /tmp")

// Available returns the reason why this system has no sandbox, or nil if it has one.
func Available() error {
	_, err := bubblewrap()
	return err
}

// bubblewrap finds the program and tries it, since a system may forbid the namespaces that it needs.
var bubblewrap = sync.OnceValues(func() (string, error) {
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("--sandbox needs Linux and bubblewrap, and this is %s; run it in a Linux virtual machine", runtime.GOOS)
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", fmt.Errorf("--sandbox needs bubblewrap; install it, as with `apt install bubblewrap`: %w", err)
	}
	trial := slices.Concat(isolation, mounts(systemPaths()), []string{"/bin/sh", "-c", ":"})
	if said, err := exec.Command(path, trial...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("--sandbox needs bubblewrap to make user namespaces, which this system or container does not allow (%w): %s",
			err, strings.TrimSpace(string(said)))
	}
	return path, nil
})

// Confine makes a command start in a new sandbox with this view. Of its environment, it keeps only what an
// interpreter needs and the variables that are named as passed. Call release once it has ended.
func (v *View) Confine(cmd *exec.Cmd, passed []string) (release func(), err error) {
	bwrap, err := bubblewrap()
	if err != nil {
		return nil, err
	}
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(toolVariables, name) && !slices.Contains(passed, name)
	})
	// A nil entry closes its descriptor. Otherwise a file that the user's shell gave the driver would stay open.
	cmd.ExtraFiles = make([]*os.File, highestDescriptor())
	entrance, release := []string{"--ro-bind-try", hostsFile, hostsFile, "--"}, func() {}
	if len(v.servers) > 0 {
		if entrance, cmd.ExtraFiles[0], release, err = openRelay(v.servers); err != nil {
			return nil, fmt.Errorf("connect the sandbox: %w", err)
		}
	}
	// Bubblewrap dies with the thread that started it, and Go may end any thread. So a shell stays as its parent.
	parent := []string{"/bin/sh", "-c", `"$@"; exit`, "windhover-sandbox", bwrap}
	cmd.Path, cmd.Args = parent[0], slices.Concat(parent, isolation, v.mounts, []string{"--dir", v.here, "--chdir", v.here}, entrance, cmd.Args)
	return release, nil
}

var toolVariables = strings.Fields(`PATH HOME USER LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH PYTHONUNBUFFERED PYTHONPATH PYTHONHASHSEED
	VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION RBENV_VERSION JAVA_HOME OMP_NUM_THREADS`)

// highestDescriptor is asked once, since whatever Go opens later is closed by any exec.
var highestDescriptor = sync.OnceValue(func() int {
	highest := 3
	open, _ := os.ReadDir("/proc/self/fd") // bubblewrap itself needs /proc
	for _, entry := range open {
		number, _ := strconv.Atoi(entry.Name())
		highest = max(highest, number)
	}
	return highest
})
