package pgtest

import (
	"os"
	"path/filepath"
	"testing"
)

// MoneyLocale returns a value for lc_monetary on the shared server, given a locale such as
// de_DE. It compiles that from the sources in Debian's locales, as few machines have it ready.
func MoneyLocale(tb testing.TB, locale string) string {
	tb.Helper()
	name := locale + ".UTF-8"
	if os.Getenv(ServerVariable) != "" {
		tb.Skip("a locale cannot be added to the server that " + ServerVariable + " names")
	}
	sharedDSN(tb)
	shared.Lock()
	defer shared.Unlock()
	dir := filepath.Join(shared.server.dir, "locales")
	compiled := filepath.Join(dir, name)
	if _, err := os.Stat(compiled); err == nil {
		return name
	}
	check(tb, shared.server.command("mkdir", "-p", dir).Run())
	out, err := shared.server.command("localedef", "--inputfile="+locale, "--charmap=UTF-8", compiled).CombinedOutput()
	if err != nil {
		check(tb, os.RemoveAll(compiled))
		giveUp := tb.Skipf
		if os.Getenv("CI") == "true" {
			giveUp = tb.Fatalf
		}
		giveUp("compiling the locale %s: %v\n%s", locale, err, out)
	}
	return name
}
