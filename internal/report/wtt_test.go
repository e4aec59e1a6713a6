package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/runner"
)

type wttLog struct {
	Ends []struct {
		Title  string `xml:",attr"`
		Result string `xml:",attr"`
	} `xml:"EndTest"`
	Errors []struct {
		UserText string `xml:",attr"`
	} `xml:"Error"`
	Totals struct {
		Total  int `xml:",attr"`
		Failed int `xml:",attr"`
	} `xml:"PFRollup"`
}

func readWTT(t *testing.T, r *Run) (log wttLog, results []string) {
	t.Helper()
	text := render(t, r, WTT)
	if !strings.HasPrefix(text, "\xff\xfe<\x00") {
		t.Fatalf("it begins with %q, not as UTF-16", text[:4])
	}
	decoder := xml.NewDecoder(files.DecodeText(strings.NewReader(text)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	check(t, decoder.Decode(&log))
	for _, end := range log.Ends {
		_, path, _ := strings.Cut(end.Title, " :: ")
		results = append(results, path+"="+end.Result)
	}
	return log, results
}

func TestWTTAgreesWithTheExitStatus(t *testing.T) {
	failure := result("fail", runner.Fail)
	failure.Log = "a \"b\" 'c'\n<&>\x01\xff"
	quarantined := result("quarantined", runner.Fail)
	quarantined.Quarantined = true
	log, results := readWTT(t, runOf(result("xpass", runner.XPass), failure, quarantined,
		result("flaky", runner.FlakyPass), result("excluded", runner.Excluded), result("no", runner.Unsupported)))
	want := []string{"fail=Fail", "flaky=Pass", "no=Pass", "quarantined=Pass", "xpass=Fail"}
	if !slices.Equal(results, want) || log.Totals.Total != 5 || log.Totals.Failed != 2 {
		t.Errorf("the results are %q, and the totals %+v", results, log.Totals)
	}
	if text := log.Errors[0].UserText; text != "a \"b\" 'c' <&>\uFFFD" {
		t.Errorf("the failure's text is %q", text)
	}
}

func TestWTTOfARunThatWasCutShortIsNotGreen(t *testing.T) {
	r := runOf(result("a", runner.Pass), result("b", runner.Skipped))
	r.Stop = Stop{Kind: MaxTime}
	if _, results := readWTT(t, r); !slices.Equal(results, []string{"a=Pass", "the run as a whole=Fail"}) {
		t.Errorf("the results are %q", results)
	}
}
