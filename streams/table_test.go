package streams

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/streams/natstest"
)

func set(t *testing.T, table *Table, key string, value []byte) {
	t.Helper()
	_, err := table.Update(t.Context(), key, func(Entry) ([]byte, error) { return value, nil })
	check(t, err)
}

func wantValues(t *testing.T, table *Table, want map[string][]byte) {
	t.Helper()
	entries, err := table.List(t.Context(), "")
	check(t, err)
	got := map[string][]byte{}
	for _, entry := range entries {
		one, err := table.Get(t.Context(), entry.Key)
		if check(t, err); !bytes.Equal(one.Value, entry.Value) {
			t.Fatalf("%s is listed with another value", entry.Key)
		}
		got[entry.Key] = entry.Value
	}
	if !maps.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("%d keys came back, of %d, or some changed", len(got), len(want))
	}
	// A value that spans messages takes another path.
	for _, without := range []string{"large", "k1"} {
		selected, err := table.Select(t.Context(), func(key string) bool { return key != without })
		listed := slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return entry.Key == without })
		if check(t, err); !slices.EqualFunc(selected, listed, func(a, b Entry) bool { return reflect.DeepEqual(a, b) }) {
			t.Fatalf("without %s, %d keys are selected and %d listed, or some differ", without, len(selected), len(listed))
		}
	}
}

func TestASelectionNeverHasAnOlderValue(t *testing.T) {
	c := embedded(t)
	table := c.Table("T")
	want := churn(t, table, 40)
	wantValues(t, table, want)
	set(t, table, "old", []byte("the newer value"))
	set(t, table, "last", []byte("x"))
	older, err := table.logs.stream.next(t.Context(), "T.old", 0)
	if check(t, err); !new(keyHistory).endsWith(older, 1) || new(keyHistory).endsWith(older, 2) {
		t.Error("what a replica that is behind would answer passes for the latest value")
	}
	check(t, c.Close())
	path := filepath.Join(streamsDir(c.Where(), mainAccount), "T", "msgs", "1.blk")
	block, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, bytes.Replace(block, []byte("the newer"), []byte("the nEwer"), 1), 0o600))
	_, err = connect(t, c.Config()).Table("T").Select(t.Context(), func(key string) bool { return key == "old" })
	wantError(t, err, ErrDamaged)
}

// churn rewrites and deletes keys, of which one spans messages, and returns the values that are left.
func churn(t *testing.T, table *Table, writes int) map[string][]byte {
	random, values := rand.New(rand.NewPCG(1, 1)), map[string][]byte{"old": []byte("old"), "large": bytes.Repeat([]byte("x"), 600<<10)}
	for key, value := range values {
		set(t, table, key, value)
	}
	for i := range writes {
		key := fmt.Sprint("k", random.IntN(10))
		if values[key] = fmt.Append(nil, i); random.IntN(4) == 0 {
			delete(values, key)
		}
		set(t, table, key, values[key])
	}
	return values
}

func TestCompactionKeepsOnlyWhatIsCurrent(t *testing.T) {
	c, ctx := embedded(t), t.Context()
	table := c.Table("T")
	set(t, table, "deleted", []byte("x"))
	lagging := c.Table("T").scanner("")
	_, err := lagging.current(ctx)
	check(t, err)
	set(t, table, "deleted", nil)
	stale, err := table.Get(ctx, "deleted")
	check(t, err)
	want := churn(t, table, 150)
	check(t, table.Compact(ctx))

	wantValues(t, c.Table("T"), want)
	info, err := table.logs.stream.info(ctx, "")
	if check(t, err); info.State.Messages > 40 {
		t.Errorf("%d messages are left for %d keys", info.State.Messages, len(want))
	}
	if copies, err := table.copies.info(ctx, ""); err != nil || copies.State.Messages > 40 {
		t.Errorf("%d copies are left: %v", copies.State.Messages, err)
	}
	if changes, err := lagging.changes(ctx); err != nil || changes[0].Key != "deleted" || changes[0].Value != nil {
		t.Errorf("a watcher that lagged missed the deletion: %v", err)
	}
	_, err = c.Table("T").Put(ctx, "deleted", []byte("late"), stale.Revision)
	wantError(t, err, ErrConflict)

	var backup bytes.Buffer
	_, err = c.Backup(ctx, &backup, func(int64) {})
	restored := connect(t, Config{Dir: t.TempDir()})
	check(t, errors.Join(err, restored.Restore(ctx, bytes.NewReader(backup.Bytes()), func(int64) {}, func() error { return nil })))
	wantValues(t, restored.Table("T"), want)

	// A loss above the floor is still noticed.
	check(t, table.logs.stream.purge(ctx, "T.old"))
	_, err = c.Table("T").Get(ctx, "old")
	wantError(t, err, ErrDamaged)
}

func TestCompactionIsSafeBesideWritersAndReaders(t *testing.T) {
	c := embedded(t)
	set(t, c.Table("T"), "old", []byte("old"))
	ctx, stop := context.WithCancel(t.Context())
	var others sync.WaitGroup
	for _, work := range []func(*Table) error{
		func(table *Table) error { return table.Compact(ctx) },
		func(table *Table) error { return table.Compact(ctx) },
		func(table *Table) error {
			if entries, err := table.List(ctx, "o"); err != nil || len(entries) == 1 {
				return err
			}
			return errors.New("a key went missing")
		},
	} {
		others.Go(func() {
			for table := c.Table("T"); ctx.Err() == nil; {
				if err := work(table); err != nil && ctx.Err() == nil {
					t.Error(err)
					return
				}
			}
		})
	}
	count(t, 150, func(int) {}, c, c)
	stop()
	others.Wait()
}

func repair(t *testing.T, config Config) (*Conn, *Repair) {
	t.Helper()
	config.Purpose = ToRepair
	c := connect(t, config)
	done, err := c.Repair(t.Context(), nil, func(*Repair) error { return nil })
	check(t, err)
	return c, done
}

func TestACompactedTableComesBackFromItsCopies(t *testing.T) {
	c := embedded(t)
	want := churn(t, c.Table("T"), 100)
	check(t, errors.Join(c.Table("T").Compact(t.Context()), c.Close()))
	check(t, os.RemoveAll(filepath.Join(streamsDir(c.Where(), mainAccount), "T")))
	c, done := repair(t, c.Config())
	if wantValues(t, c.Table("T"), want); len(done.Tables) != 1 {
		t.Errorf("rebuilt %q", done.Tables)
	}
}

func TestARepairLetsATableOfTheFirstReleaseBeCompacted(t *testing.T) {
	c, ctx := embedded(t), t.Context()
	old := c.stream("T", kindTable)
	old.config.DenyPurge = true
	check(t, old.create(ctx))
	want := churn(t, c.Table("T"), 100)
	check(t, errors.Join(c.Table("T").Compact(ctx), c.Close()))
	c, _ = repair(t, c.Config())
	check(t, c.Table("T").Compact(ctx))
	wantValues(t, c.Table("T"), want)
	if info, err := c.stream("T", kindTable).info(ctx, ""); err != nil || info.State.FirstSeq == 1 {
		t.Errorf("nothing was purged: %v", err)
	}
}

func TestATableOnAnOutsideServerIsRepaired(t *testing.T) {
	t.Parallel()
	for _, denyPurge := range []bool{false, true} {
		server := natstest.Start(t, natstest.Options{})
		c, node := connect(t, Config{URL: server.URL}), server.Nodes[0]
		s := c.stream("T", kindTable)
		s.config.DenyPurge = denyPurge
		check(t, s.create(t.Context()))
		want := churn(t, c.Table("T"), 20)
		// Marks and copies are written a moment later, and the kill must not lose them as well.
		dirs, _ := filepath.Glob(filepath.Join(node.Dir, serverDir, "*", "streams"))
		for _, name := range []string{marksStream, copiesStream} {
			awaitFlushed(t, c, name, filepath.Join(dirs[0], name))
		}
		node.Kill()
		check(t, os.Truncate(filepath.Join(dirs[0], "T", "msgs", "1.blk"), 300<<10))
		node.Start()
		_, err := c.Table("T").List(t.Context(), "")
		wantError(t, err, ErrDamaged)
		c, _ = repair(t, c.Config())
		wantValues(t, c.Table("T"), want)
		set(t, c.Table("T"), "old", []byte("new"))
	}
}

// awaitFlushed waits until an unsynced stream's last message is in its file.
func awaitFlushed(t *testing.T, c *Conn, name, dir string) {
	last, err := c.stream(name, kindMarks).last(t.Context(), name+".>")
	check(t, err)
	for block := []byte(nil); !bytes.Contains(block, last.data); {
		block, err = os.ReadFile(filepath.Join(dir, "msgs", "1.blk"))
		check(t, errors.Join(err, t.Context().Err()))
	}
}

// spoilAMiddleBlock writes the log "early" and then several blocks of others, closes the store, and
// flips a bit that would make the server cut one of those blocks to nothing.
func spoilAMiddleBlock(t *testing.T, c *Conn, duplicates time.Duration) (early Position, path string, block []byte) {
	s := c.stream("L", kindLogs)
	s.config.Duplicates = duplicates
	check(t, s.create(t.Context()))
	early, err := c.Logs("L").Log("early").Append(t.Context(), Position{}, []byte("one"))
	check(t, err)
	filler := make([]byte, 200<<10)
	for i := range 110 {
		_, err := c.Logs("L").Log(fmt.Sprint("f", i)).Append(t.Context(), Position{}, filler)
		check(t, err)
	}
	check(t, c.Close())
	path = filepath.Join(streamsDir(c.Where(), mainAccount), "L", "msgs", "4.blk")
	block, err = os.ReadFile(path)
	check(t, err)
	block[4] ^= 2 // the first record's sequence
	check(t, os.WriteFile(path, block, 0o600))
	return early, path, block
}

func wantUncut(t *testing.T, path string, block []byte) {
	t.Helper()
	if after, err := os.ReadFile(path); err != nil || !bytes.Equal(after, block) {
		t.Fatalf("the block now has %d bytes of %d: %v", len(after), len(block), err)
	}
}

// As it starts, the server reads every message that seems recent. A long window does here what a
// clock that was set back would do.
func TestStartingDoesNotMakeTheServerCutARecentBlock(t *testing.T) {
	c := embedded(t)
	_, path, block := spoilAMiddleBlock(t, c, time.Hour)
	_, err := Open(t.Context(), c.Config())
	wantError(t, err, ErrDamaged)
	wantUncut(t, path, block)
}

// A log that was taken up again spans blocks that the server's index does not give for it, and the
// server loads them all to read it.
func TestNoRequestMakesTheServerCutABlock(t *testing.T) {
	const recent = 100 * time.Millisecond
	c, ctx := embedded(t), t.Context()
	end, path, block := spoilAMiddleBlock(t, c, recent)
	time.Sleep(recent)

	c = connect(t, c.Config())
	wantRecords(t, c.Logs("L").Log("early"), "one")
	_, err := c.Logs("L").Log("early").Append(ctx, end, []byte("two"))
	check(t, err)
	_, _, err = c.Logs("L").Log("early").ReadAll(ctx)
	wantError(t, err, ErrDamaged)
	for i := range 110 {
		if _, _, err := c.Logs("L").Log(fmt.Sprint("f", i)).ReadAll(ctx); err != nil {
			wantError(t, err, ErrDamaged)
		}
	}
	check(t, c.Close())
	wantUncut(t, path, block)
	c, done := repair(t, c.Config())
	if wantRecords(t, c.Logs("L").Log("early"), "one two"); len(done.Discarded) > 0 {
		t.Errorf("discarded %q", done.Discarded)
	}
}
