package main

import "github.com/e2elit/e2elit/internal/run/selection"

func addSelectFlag(g flagGroup, options *selection.Options) {
	const usage = `Run only the tests for which EXPR holds, such as: "gpu" in requires && duration < 10. It also sees path, verdict and failed.`
	g.value("select EXPR", usage, func(text string) error {
		query, err := selection.ParseQuery(text)
		options.Queries = append(options.Queries, query)
		return err
	})
}
