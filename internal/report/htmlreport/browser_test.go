package htmlreport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// A browser is one tab of headless Chromium, driven through the DevTools protocol on a pipe.
type browser struct {
	t       testing.TB
	in      *os.File
	out     *os.File
	replies *bufio.Reader
	session string
	lastID  int
}

type object = map[string]any

func startBrowser(t testing.TB) *browser {
	t.Helper()
	program := testenv.Program(t, "chromium")
	profile, err := os.MkdirTemp("", "e2elit-chromium-")
	check(t, err)
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // Chromium does not start as root otherwise
	} else if runtime.GOOS == "linux" {
		testenv.Permitted(t, "user namespaces, for Chromium's sandbox", "unshare", "--user", "true")
	}
	theirIn, in, err := os.Pipe()
	check(t, err)
	out, theirOut, err := os.Pipe()
	check(t, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	check(t, cmd.Start())
	check(t, theirIn.Close())
	check(t, theirOut.Close())
	t.Cleanup(func() {
		_ = in.Close() // which ends the browser
		timer := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		defer timer.Stop()
		_ = cmd.Wait()
		_ = out.Close()
		_ = os.RemoveAll(profile) // its helper processes may still be writing there
	})
	b := &browser{t: t, in: in, out: out, replies: bufio.NewReader(out)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})
	attached := b.call("Target.attachToTarget", object{"targetId": target["targetId"], "flatten": true})
	b.session = attached["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", object{})
	}
	b.resize(1440, 860)
	return b
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type message struct {
	ID            int
	Method        string
	Result, Error object
	Params        object
}

func (b *browser) send(method string, params object) {
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	check(b.t, err)
	_, err = b.in.Write(append(text, 0))
	check(b.t, err)
}

// await returns the first message for which wanted is true.
// Any exception, dialog or refused resource fails the test.
func (b *browser) await(wanted func(message) bool) message {
	b.t.Helper()
	for {
		check(b.t, b.out.SetReadDeadline(time.Now().Add(2*time.Minute)))
		text, err := b.replies.ReadBytes(0)
		check(b.t, err)
		var m message
		check(b.t, json.Unmarshal(bytes.TrimSuffix(text, []byte{0}), &m))
		entry, _ := m.Params["entry"].(object)
		unexpected := m.Method == "Runtime.exceptionThrown" || m.Method == "Page.javascriptDialogOpening"
		if m.Error != nil || unexpected || entry["level"] == "error" {
			b.t.Fatalf("the browser reports %s", text)
		}
		if wanted(m) {
			return m
		}
	}
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.send(method, params)
	return b.await(func(m message) bool { return m.ID == b.lastID }).Result
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride",
		object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) setScheme(scheme string) {
	b.call("Emulation.setEmulatedMedia",
		object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}

func (b *browser) open(r *report.Run) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "report.html")
	report.Files{Outputs: []report.Output{{Format: Format, Path: path}}}.Write(b.t.Context(), r, nil)
	b.openFile(path)
}

func (b *browser) openFile(path string) {
	b.load("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
}

// load calls a method that loads a page, and waits for that page.
func (b *browser) load(method string, params object) {
	b.send(method, params)
	b.await(func(m message) bool { return m.Method == "Page.loadEventFired" })
}

func (b *browser) back() {
	b.eval("new Promise(done => { addEventListener('popstate', () => done(), {once: true}); history.back() })")
}

// eval returns an expression's value once the page has been drawn.
func (b *browser) eval(expression string) any {
	b.t.Helper()
	const nextFrame = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
	reply := b.call("Runtime.evaluate", object{
		"returnByValue": true, "awaitPromise": true,
		"expression": nextFrame + ".then(() => " + expression + ")",
	})
	if reply["exceptionDetails"] != nil {
		b.t.Fatalf("%s: %v", expression, reply["exceptionDetails"])
	}
	return reply["result"].(object)["value"]
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	visible := "[...document.querySelectorAll(`" + selector + "`)].filter(e => e.checkVisibility())"
	return b.eval(visible + ".map(e => e.textContent).join('|')").(string)
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key}
		if len(key) == 1 {
			event["text"] = key
		} else if key == "Tab" {
			event["windowsVirtualKeyCode"] = 9 // the browser moves the focus by this
		}
		b.call("Input.dispatchKeyEvent", event)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key})
	}
}

// clickAt clicks at a share of an element's width, and some pixels below its top.
func (b *browser) clickAt(selector string, across, down float64) {
	b.t.Helper()
	box := b.eval("document.querySelector(`" + selector + "`).getBoundingClientRect().toJSON()").(object)
	x := box["x"].(float64) + across*box["width"].(float64)
	y := box["y"].(float64) + down
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.clickAt(selector, 0.5, 10)
}
