package integration

import (
	"iter"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestSpillFileIsPrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f, folder := tg.openSpilling(t)
		var seen []os.FileInfo
		rows := iter.Seq[item](func(yield func(item) bool) {
			for id := 1; len(seen) == 0 && id < 1_000_000 && yield(item{id, "private"}); id++ {
				if id%1000 != 0 {
					continue
				}
				for _, descriptor := range openFiles(folder) {
					if info, err := os.Stat(descriptor); err == nil && info.Size() > 0 {
						seen = append(seen, info)
					}
				}
			}
		})
		must(t, f.exec(insertTableT, rows).err)
		if len(seen) == 0 {
			t.Fatal("no spill file was open in TempDir")
		}
		for _, info := range seen {
			if links := info.Sys().(*syscall.Stat_t).Nlink; info.Mode().Perm()&0o077 != 0 || links != 0 {
				t.Errorf("the spill file has mode %v and %d names", info.Mode(), links)
			}
		}
	})
}

// A limit on the size of this process's files stands in for a full disk.
func TestFullTempDir(t *testing.T) {
	const room = 16 << 20
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f, folder := tg.openSpilling(t)
		f.setup("CREATE TABLE big (id INTEGER, v " + f.types.longText + ")")
		text := strings.Repeat("x", room/100)

		var limit syscall.Rlimit
		must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: limit.Max}))
		got := f.exec("INSERT INTO big VALUES (?, ?)", ids(1, 120), mapped(ids(1, 120), func(int) string { return text }))
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

		got.failsWith(syscall.EFBIG).fails("TempDir", folder)
		f.wantCount("big", 0)
		wantNoSpillFile(t, folder)
		f.exec("INSERT INTO big VALUES (?, ?)", ids(1, 2), text).writes(2)
	})
}
