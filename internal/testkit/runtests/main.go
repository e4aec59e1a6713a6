// Command runtests is `make test`: it runs `go test` with its own arguments, shows progress, and sums up.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"
)

const progressInterval = 5 * time.Second

func main() {
	cmd := exec.Command("go", append([]string{"test", "-json", "-timeout", "30m"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	lines := make(chan []byte)
	go func() {
		defer close(lines)
		reader := bufio.NewReader(output)
		for line, err := reader.ReadBytes('\n'); err == nil; line, err = reader.ReadBytes('\n') {
			lines <- line
		}
	}()
	results := newTally(os.Stdout)
	follow(results, lines)
	results.printSummary()
	if cmd.Wait() != nil {
		os.Exit(1)
	}
}

func follow(results *tally, lines <-chan []byte) {
	start := time.Now()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case line, isOpen := <-lines:
			if !isOpen {
				return
			}
			results.add(line)
		case <-ticks:
			fmt.Printf("%6v  %s\n", time.Since(start).Round(time.Second), results.progress())
		}
	}
}
