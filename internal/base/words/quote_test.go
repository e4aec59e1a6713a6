package words

import "testing"

func TestJoin(t *testing.T) {
	got := Join([]string{"-Da=b,c/d.e:@%+_", "", "a b", "it's", "é", "$x", "*"})
	if want := `-Da=b,c/d.e:@%+_ '' 'a b' 'it'"'"'s' 'é' '$x' '*'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
