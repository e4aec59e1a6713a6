package main

import (
	"encoding/json"

	"github.com/spf13/cobra"
)

func addJSONFlag(command *cobra.Command, target *bool) {
	groupOf(command, "Options").on("json", "Print JSON.", target)
}

func printJSON(value any) error {
	encoder := json.NewEncoder(standardOutput)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
