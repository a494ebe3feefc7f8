package value

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

func TestMoneyOfAnyLocaleIsRead(t *testing.T) {
	for text, want := range map[string]string{
		"-$1,234.50": "-1234.50", "($0.05)": "-0.05", "1.234,50 €": "1234.50", "1\u202f234,50 €": "1234.50", "kr. 1.234,50-": "-1234.50",
		"CHF 1’234.50": "1234.50", "₹12,34,567.00": "1234567.00", "NT$1,2345.00": "12345.00", "￥12": "12", "￥1,234,567": "1234567",
		"BD 0.500": "0.500", "BD 1,234.500": "1234.500", "1 500 ₫": "1500", "1.5000": "1.5000", "￥1,500": "", "BD 1.500": "", "$": "",
	} {
		if got, err := (Converter{}).readMoney(text); got.text != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", text, got.text, err, want)
		}
	}
}

func TestTextForMoneyIsReadAsItsSessionWould(t *testing.T) {
	dollars := &sqltype.Type{Scale: 2, Mark: ".", Symbol: "$"}
	for text, want := range map[string]string{
		"$5": "5", "-$1,234.5": "-1234.5", "1,234": "1234", "$1.234": "1.234", "1,5": "", "$.50": "", "€5": "", "1.234,567": "", "1,23,4": "",
	} {
		if got, err := readAmount(text, dollars); got.text != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", text, got.text, err, want)
		}
	}
}
