package typename

import "testing"

func TestBase(t *testing.T) {
	for name, want := range map[string]string{"decimal(9,2)": "DECIMAL", "CHAR () FOR BIT DATA": "VARBINARY", "LONG VARCHAR FOR BIT DATA": "VARBINARY"} {
		if got := Base(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
