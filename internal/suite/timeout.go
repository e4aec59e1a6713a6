package suite

import (
	"maps"

	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/sycl"
)

// The time limits of upstream's suite, in seconds.
const (
	syclTimeout        = 600
	syclRunOnlyTimeout = 300
)

// DefaultTimeout returns the seconds that a test has if no Python file sets a limit. Zero means no limit.
func (s *Suite) DefaultTimeout() int {
	switch {
	case s.File.Timeout != nil:
		return *s.File.Timeout
	case s.Machine == nil:
		return 0
	case s.Machine.Mode == sycl.RunOnly:
		return syclRunOnlyTimeout
	}
	return syclTimeout
}

// seedWithTimeout lets a local file read the limit that it inherits, as in `config.maxIndividualTestTime *= 2`.
func (s *Suite) seedWithTimeout() pyconfig.Seed {
	seed := s.seed
	seed.Attributes = map[string]any{"_default_timeout": s.DefaultTimeout()}
	maps.Copy(seed.Attributes, s.seed.Attributes)
	return seed
}
