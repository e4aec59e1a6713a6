package words

import "testing"

func TestWindows(t *testing.T) {
	got := JoinWindows([]string{`C:\a\`, "", `b c\`, `d\"e`, "[f]", "g;h", `i\\j k`, "l&m"})
	if want := `C:\a\ "" "b c\\" "d\\\"e" "[f]" "g;h" "i\\j k" l&m`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCmdKeepsOperatorsInQuotes(t *testing.T) {
	got := JoinCmd([]string{`C:\a.bat`, "b&c", `d"|e`, "f=g"})
	if want := `C:\a.bat "b&c" "d""|e" "f=g"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
