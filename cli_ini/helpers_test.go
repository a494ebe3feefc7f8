package cli_ini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testPassword = "hunter2"

// TestMain keeps the developer's own configuration out of the tests.
func TestMain(m *testing.M) {
	for _, name := range []string{envCLIINI, envProfile} {
		if err := os.Unsetenv(name); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func useINI(t *testing.T, content string) string {
	t.Helper()
	path := writeFile(t, t.TempDir(), cliININame, content)
	t.Setenv(envCLIINI, path)
	return path
}

func useProfiles(t *testing.T, instance, defaults string) (instancePath, defaultsPath string) {
	t.Helper()
	dir := t.TempDir()
	instancePath = writeFile(t, dir, "ABC_D00_host", instance)
	t.Setenv(envProfile, instancePath)
	return instancePath, writeFile(t, dir, defaultProfileName, defaults)
}

func mustLoad(t *testing.T, dsn string, options ...Option) *Config {
	t.Helper()
	c, err := Load(dsn, options...)
	if err != nil {
		t.Fatalf("Load(%q): %v", dsn, err)
	}
	return c
}

func entryOf(t *testing.T, c *Config, name string) Entry {
	t.Helper()
	for _, e := range c.Entries() {
		if e.Name == name {
			return e
		}
	}
	t.Fatalf("no entry for %s in %v", name, c.Entries())
	return Entry{}
}

// wantError checks that err holds every part, and never the test password.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
	if strings.Contains(err.Error(), testPassword) {
		t.Errorf("error %q shows the password", err)
	}
}
