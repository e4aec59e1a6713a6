// Package winetest runs the Windows build of e2elit under Wine. It holds only tests.
package winetest
