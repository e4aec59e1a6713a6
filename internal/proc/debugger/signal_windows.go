package debugger

func signalName(int) string { return "" }
