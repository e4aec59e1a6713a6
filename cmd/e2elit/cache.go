package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/cache"
)

func init() { subcommands = append(subcommands, newCacheCommand) }

func newCacheCommand() *cobra.Command {
	var dir string
	var asJSON bool
	command := &cobra.Command{
		Use:   "cache [options] stats|clean",
		Short: "Describe or empty the compile cache",
		Long: `stats prints the cache's size, its hits and misses, and why commands missed or went uncached.
clean removes every entry.`,
		ValidArgs: []string{"stats", "clean"},
		Args:      cobra.MatchAll(needArguments("stats or clean", 1, 1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if dir == "" {
				if dir, err = cache.DefaultDir(); err != nil {
					return err
				}
			}
			if args[0] == "clean" {
				return cache.Clean(dir)
			}
			stats, err := cache.ReadStats(dir)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(stats)
			}
			fmt.Fprintln(standardOutput, strings.TrimSpace(stats.String()))
			return nil
		},
	}
	groupOf(command, "Options").text("cache-dir DIR", "The cache's folder, if it is not the usual one.", &dir)
	addJSONFlag(command, &asJSON)
	return command
}
