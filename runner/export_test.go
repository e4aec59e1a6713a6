package runner

// ShortenProbePause removes the pause between the tries of a probe.
func ShortenProbePause() { probePause = 0 }
