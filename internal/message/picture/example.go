package picture

import _ "embed" // for the example

// Example is a JPEG of no product in particular, which Meta's reviewers see in a template's header.
//
//go:embed example.jpg
var Example []byte
