package postgres_test

import (
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// pgProxy stands between the driver and a server, and cuts a connection on order.
type pgProxy struct {
	// countdown is the number of the client's request at which to cut, from 1.
	countdown atomic.Int64
	// deliver lets that request reach the server; only its answer is lost.
	deliver atomic.Bool
	relays  sync.WaitGroup
	// served is signalled when the server has hung up on a connection that was cut.
	served chan struct{}
}

func pgStartProxy(t *testing.T, server string) (proxy *pgProxy, address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	proxy = &pgProxy{served: make(chan struct{}, 1)}
	proxy.relays.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			proxy.relays.Go(func() { proxy.relay(client, server) })
		}
	})
	t.Cleanup(func() {
		Must(t, listener.Close())
		proxy.relays.Wait()
	})
	return proxy, listener.Addr().String()
}

func (p *pgProxy) relay(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var answers sync.WaitGroup
	answers.Go(func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
		_, _ = io.Copy(io.Discard, server)
	})
	cut := false
	// The first message has no type byte.
	for request, err := pgAppendMessage(nil, client, 0); err == nil; request, err = pgReadRequest(client) {
		cut = request[0] != 0 && p.countdown.Add(-1) == 0
		if cut {
			_ = client.Close()
		}
		if !cut || p.deliver.Load() {
			_, _ = server.Write(request) // a failure shows in the answers
		}
		if cut {
			break
		}
	}
	_ = server.(*net.TCPConn).CloseWrite()
	answers.Wait()
	_ = server.Close()
	if cut {
		p.served <- struct{}{}
	}
}

// pgReadRequest reads messages up to one that is not part of a pipeline: Parse, Bind, Describe, Execute or Close.
func pgReadRequest(client io.Reader) (request []byte, err error) {
	for {
		start := len(request)
		request, err = pgAppendMessage(request, client, 1)
		if err != nil || !strings.ContainsRune("PBDEC", rune(request[start])) {
			return request, err
		}
	}
}

func pgAppendMessage(to []byte, from io.Reader, typeBytes int) ([]byte, error) {
	header := make([]byte, typeBytes+4)
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint32(header[typeBytes:])-4)
	_, err := io.ReadFull(from, body)
	return slices.Concat(to, header, body), err
}

func pgWantCertainFailure(got *Outcome) {
	got.T.Helper()
	got.Fails()
	if errors.Is(got.Err, dbsl.ErrOutcomeUnknown) || errors.Is(got.Err, driver.ErrBadConn) {
		got.Failf("want a plain failure, not %v", got.Err)
	}
}

func TestPostgresConnectionCutAtEveryRequest(t *testing.T) {
	depth.OnlyDeep(t)
	t.Parallel()
	server := pgtest.Start(t, "fsync=off")
	f := pgOpen(t, server.DSN())
	f.Setup("CREATE TABLE c (id serial PRIMARY KEY, n int)")
	proxy, address := pgStartProxy(t, fmt.Sprint("127.0.0.1:", server.Port))
	for name, c := range map[string]struct {
		statement string
		rows      int
	}{
		"unnest":       {"INSERT INTO c (n) VALUES (?)", 3},
		"one exchange": {"INSERT INTO c (n) VALUES (?)" + Accept, 3},
		"copy":         {"INSERT INTO c (n) VALUES (?)", 10_000},
		"row by row":   {"INSERT INTO c (n) VALUES ((SELECT ?::int))" + Accept, 3},
		"rejecting":    {"INSERT INTO c (n) VALUES (?) REJECT LIMIT 1", 3},
		"feed":         {"MODIFY c (id) FROM TABLE ? ONLY CHANGED DELETING MISSING REJECT LIMIT 1", 3},
	} {
		t.Run(name, func(t *testing.T) {
			f := f.In(t)
			f.DB = OpenPool(t, pgEdit(f, func(u *url.URL) { u.Host = address }))
			for _, deliver := range []bool{false, true} {
				proxy.deliver.Store(deliver)
				doubts := 0
				for at := int64(1); ; at++ {
					// The pool has recovered from the cut before.
					conn := f.Connect(t)
					f.Setup("DELETE FROM c")
					conn.Exec(c.statement, IDs(1, c.rows)).Writes(c.rows)
					f.Setup("DELETE FROM c")
					proxy.countdown.Store(at)
					got := conn.Exec(c.statement, IDs(1, c.rows))
					missed := proxy.countdown.Swap(0) > 0
					_ = conn.Close() // which has happened already if the pool threw it out
					if missed {
						got.Writes(c.rows)
						break
					}
					<-proxy.served
					stored := 0
					switch {
					case !errors.Is(got.Err, dbsl.ErrOutcomeUnknown):
						pgWantCertainFailure(got)
					case deliver:
						doubts, stored = doubts+1, c.rows
					default:
						doubts++
					}
					f.WantCount("c", stored)
				}
				if doubts != 1 {
					t.Errorf("%d cuts left the outcome unknown, want only the commit's", doubts)
				}
			}
		})
	}
}

func TestPostgresLostConnectionLosesTheTransaction(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	tx := f.Begin(t)
	tx.Exec(pgInsertT, Items(1, 2, "a")).Writes(2)
	pid := QueryRows(t, tx, "SELECT pg_backend_pid()")[0]
	f.Setup("SELECT pg_terminate_backend(" + pid + ")")
	pgAwait(f, "SELECT 1 WHERE NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = "+pid+")")
	pgWantCertainFailure(tx.Exec(pgInsertT, Items(3, 4, "a")).FailsWith(dbsl.ErrTransactionLost))
	if tx.Commit() == nil {
		t.Error("Commit succeeded")
	}
	f.Exec(pgInsertT, Items(1, 4, "b")).Writes(4)
}
