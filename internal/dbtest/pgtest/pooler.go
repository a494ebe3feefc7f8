package pgtest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Pooler runs PgBouncer in transaction mode, with so many server connections, in
// front of a database from DSN. It returns the URL to reach the database through it.
func Pooler(tb testing.TB, dsn string, serverConnections int) string {
	tb.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("CI") != "true" {
		tb.Skip("PgBouncer is not installed")
	}
	check(tb, err)
	address, err := url.Parse(dsn)
	check(tb, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	port := listener.Addr().(*net.TCPAddr).Port
	check(tb, listener.Close())

	owner, err := unprivileged()
	check(tb, err)
	dir, err := os.MkdirTemp("", "pgbouncer")
	check(tb, err)
	tb.Cleanup(func() { check(tb, os.RemoveAll(dir)) })
	password, _ := address.User.Password()
	config, users := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users")
	check(tb, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o644))
	check(tb, os.WriteFile(config, fmt.Appendf(nil, poolerConfig, address.Hostname(), address.Port(), port, users, serverConnections), 0o644))
	if owner != nil {
		check(tb, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	}

	pooler := exec.Command(program, config)
	pooler.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
	check(tb, pooler.Start())
	tb.Cleanup(func() {
		check(tb, pooler.Process.Kill())
		_ = pooler.Wait() // reports the kill
	})
	address.Host = fmt.Sprint("127.0.0.1:", port)
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		err = execute(address.String(), "SELECT 1")
		if err == nil {
			break
		}
	}
	check(tb, err)
	return address.String()
}

const poolerConfig = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`
