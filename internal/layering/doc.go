// Package layering holds the test that Awda's imports point one way.
package layering
