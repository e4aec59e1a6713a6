package main

import _ "unsafe" // for go:linkname

// os.RemoveAll tries a way of deleting that Wine 8 lacks, and does not understand Wine's refusal.
// overlay.json adds this file to e2elit, so that it takes the way meant for file systems such as FAT.
//
//go:linkname deleteTheOldWay internal/syscall/windows.TestDeleteatFallback
var deleteTheOldWay bool

func init() { deleteTheOldWay = true }
