package python_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// TestPackage runs pytest on the package's source, with the commands of this checkout.
func TestPackage(t *testing.T) {
	python := cmp.Or(os.Getenv("WINDHOVER_PYTHON"), "python3")
	const findPackages = `import importlib.util, sys
sys.exit(" ".join(name for name in "pytest pandas pyarrow polars gymnasium".split() if not importlib.util.find_spec(name)) or 0)`
	if missing, err := exec.CommandContext(t.Context(), python, "-c", findPackages).CombinedOutput(); err != nil {
		if os.Getenv("WINDHOVER_PYTHON") != "" {
			t.Fatalf("%s lacks %s(%v)", python, missing, err)
		}
		t.Skipf("the Python tests need python3 with python/requirements-dev.txt installed, and it lacks %s(%v)", missing, err)
	}
	// This tells `go test` that a cached result depends on the pages whose examples are run.
	for _, page := range []string{"python.md", "gymnasium.md"} {
		if _, err := os.Stat(filepath.Join(e2e.Root(), "docs", page)); err != nil {
			t.Fatal(err)
		}
	}
	commands := []string{"ingest", "driver", "projector", "agentworker"}
	pytest := exec.CommandContext(t.Context(), python, "-m", "pytest", "-q")
	pytest.Env = append(e2e.New(t, commands...).Env, "WINDHOVER_BIN="+e2e.Bin(t, commands...), "PYTHONDONTWRITEBYTECODE=1", "OPENBLAS_NUM_THREADS=1")
	if output, err := pytest.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
