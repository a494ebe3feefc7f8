package bench

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// startDelay relays connections to a server, and holds each request back for a while.
func startDelay(b *testing.B, server string, delay time.Duration) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	b.Cleanup(func() { check(listener.Close()) })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relayLate(client, must(net.Dial("tcp", server)), delay)
		}
	}()
	return listener.Addr().String()
}

func relayLate(client, server net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	defer close(packets)
	go func() { _, _ = io.Copy(client, server) }()
	go func() {
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = server.Write(p.data) // a failure shows in the answers
		}
		_, _ = server.Close(), client.Close()
	}()
	buffer := make([]byte, 1<<16)
	for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
		packets <- packet{slices.Clone(buffer[:n]), time.Now().Add(delay)}
	}
}

func BenchmarkDistantServer(b *testing.B) {
	const n = 1000
	dsn := must(url.Parse(pgtest.Start(b).DSN()))
	dsn.Host = startDelay(b, dsn.Host, time.Millisecond)
	d := open(b, "PostgreSQL", dsn.String(), "pgx", dsn.String())
	cells := featureCells(d.name)
	c := cells[slices.IndexFunc(cells, func(c cell) bool { return c.name == "accepting, an AFTER trigger" })]
	t := c.race(d, n)
	compare(b, "PostgreSQL, 1 ms away: 1,000 rows, "+c.name, c.peer.name, t["ours"], t["peer"])
}

// BenchmarkHotKey adds to 30,000 counters, and to one of them again and again.
func BenchmarkHotKey(b *testing.B) {
	const n = 30_000
	repeats := []int{256, 257, 2500, 5000, 10_000}
	rows := [][]string{append([]string{"Further rows for one key"}, spelled(repeats)...)}
	onBothBackEnds(b, func(_ *testing.B, d *database) {
		row := []string{d.name + ", ms"}
		for _, hot := range repeats {
			ids := make([]int, n+hot)
			for i := range n {
				ids[i] = i
			}
			t := race{
				func() { d.reset(dropNarrow, createNarrow, fillNarrow(n, 1)) },
				func() { d.expect("SELECT sum(qty)::BIGINT FROM item", 2*n+hot) },
				[]contender{{"ours", func() { must(d.ours.Exec("UPDATE item SET qty = qty + ? WHERE id = ?", 1, ids)) }}},
			}.medians(1)
			row = append(row, milliseconds(t["ours"]))
		}
		rows = append(rows, row)
	})
	tabulate(b, "`SET qty = qty + ?` on 30,000 keys, one of which repeats (run once)", rows...)
}

func spelled(numbers []int) (texts []string) {
	for _, n := range numbers {
		texts = append(texts, fmt.Sprint(n))
	}
	return texts
}
