package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const startTimeout = 2 * time.Minute

// Password is that of the superuser, postgres, on every server of this process.
var Password = rand.Text()

// Server is a throwaway PostgreSQL server on loopback.
type Server struct {
	// Port is the server's port on 127.0.0.1. It survives a restart.
	Port int

	bin, dir   string
	settings   []string
	owner      *syscall.Credential
	postmaster *exec.Cmd
	janitor    *exec.Cmd
	lifeline   io.Closer
}

// Start runs a server until the test ends. Settings such as "fsync=off"
// override PostgreSQL's defaults.
func Start(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	s, err := launch(binDir(tb), settings)
	check(tb, err)
	tb.Cleanup(func() { check(tb, s.stop()) })
	return s
}

// DSN returns the superuser's URL for the database postgres.
func (s *Server) DSN() string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", Password, s.Port)
}

// Kill ends the server's processes with SIGKILL.
func (s *Server) Kill(tb testing.TB) {
	tb.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.DSN())
	check(tb, err)
	defer func() { _ = conn.Close(ctx) }()
	var children []int
	check(tb, conn.QueryRow(ctx, "SELECT array_agg(pid) FROM pg_stat_activity").Scan(&children))
	check(tb, s.postmaster.Process.Kill())
	for _, pid := range children {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have left with the postmaster
	}
	_ = s.postmaster.Wait() // reports the kill
	s.postmaster = nil
}

// Restart starts a killed server again and waits until it has recovered.
func (s *Server) Restart(tb testing.TB) {
	tb.Helper()
	check(tb, s.serve())
}

// binDir finds the server's programs, or skips the test.
func binDir(tb testing.TB) string {
	tb.Helper()
	dir, err := findBinDir()
	if err != nil {
		giveUp := tb.Skipf
		if os.Getenv("CI") == "true" {
			giveUp = tb.Fatalf
		}
		giveUp("no PostgreSQL server is installed: %v", err)
	}
	return dir
}

func findBinDir() (string, error) {
	out, err := exec.Command("pg_config", "--bindir").Output()
	dir := strings.TrimSpace(string(out))
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, "initdb"))
	}
	return dir, err
}

func launch(bin string, settings []string) (_ *Server, err error) {
	s := &Server{bin: bin, settings: settings}
	s.owner, err = unprivileged()
	if err != nil {
		return nil, err
	}
	s.dir, err = os.MkdirTemp("", "pgtest")
	if err != nil {
		return nil, err
	}
	err = s.watch()
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	err = s.create()
	if err == nil {
		err = s.serve()
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// unprivileged returns the account to run as, since PostgreSQL refuses root.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// command runs in a process group of its own, out of reach of the terminal's interrupt.
func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PGDATA=" + filepath.Join(s.dir, "data"), "LOCPATH=" + filepath.Join(s.dir, "locales")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner, Setpgid: true}
	return cmd
}

// watch starts a shell that removes the server once a pipe from this process
// closes, which also happens when the process panics or is killed.
func (s *Server) watch() (err error) {
	if s.owner != nil {
		err = os.Chown(s.dir, int(s.owner.Uid), int(s.owner.Gid))
		if err != nil {
			return err
		}
	}
	s.janitor = s.command("sh", "-c", `read -r line; "$1/pg_ctl" stop -m immediate -t 5; rm -rf "$2"`, "sh", s.bin, s.dir)
	s.lifeline, err = s.janitor.StdinPipe()
	if err != nil {
		return err
	}
	return s.janitor.Start()
}

func (s *Server) create() error {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(Password), 0o644); err != nil {
		return err
	}
	// A SCRAM login is slow by design, and the tests log in thousands of times.
	out, err := s.command(filepath.Join(s.bin, "initdb"), "--username=postgres", "--pwfile="+passwordFile,
		"--auth=md5", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.Port = listener.Addr().(*net.TCPAddr).Port
	return listener.Close()
}

func (s *Server) serve() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	args := []string{"-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", "", "-c", "timezone=UTC"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	cmd := s.command(filepath.Join(s.bin, "postgres"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.postmaster = cmd
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		err = execute(s.DSN(), "SELECT 1")
		if err == nil {
			return nil
		}
	}
	output, _ := os.ReadFile(log.Name())
	return fmt.Errorf("the server did not start: %w\n%s", err, output)
}

func (s *Server) stop() error {
	if s.postmaster != nil {
		_ = s.postmaster.Process.Signal(syscall.SIGQUIT) // immediate shutdown
		_ = s.postmaster.Wait()
	}
	return errors.Join(s.lifeline.Close(), s.janitor.Wait())
}
