package shell

// A PrefixKind names a command that runs the command after it.
type PrefixKind int

// The prefixes that the shell carries out itself.
const (
	Env      PrefixKind = iota // env, with its options and variables
	Bang                       // !
	Not                        // not
	NotCrash                   // not --crash
)

// A Prefix is one env, not or ! in front of a program.
type Prefix struct {
	Kind  PrefixKind
	Words []Word // its name and its own arguments
}

// CutPrefixes splits a command's words into its prefixes, outermost first, and the program with its arguments.
func CutPrefixes(words []Word) (prefixes []Prefix, program []Word) {
	for len(words) > 0 {
		var kind PrefixKind
		length := 1
		switch name := words[0].Text; {
		case name == "env":
			kind = Env
			length += len(readEnvArguments(words[1:]))
		case name == "!":
			kind = Bang
		case name == "not" && len(words) > 1 && words[1].Text == "--crash":
			kind = NotCrash
			length++
		case name == "not":
			kind = Not
		default:
			return prefixes, words
		}
		prefixes = append(prefixes, Prefix{kind, words[:length]})
		words = words[length:]
	}
	return prefixes, nil
}

// ProgramOf returns the program that a command starts behind its prefixes, or "" if it has none.
func ProgramOf(args []string) string {
	words := make([]Word, len(args))
	for i, arg := range args {
		words[i].Text = arg
	}
	if _, program := CutPrefixes(words); len(program) > 0 {
		return program[0].Text
	}
	return ""
}
