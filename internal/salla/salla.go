// Package salla reads Salla's webhooks and calls its merchant API. No other
// package knows Salla's shapes.
//
// Salla gives one field several types, so the readers here look at each JSON
// value in place and judge it alone: a fact that is merely informative is
// dropped if it cannot be read, and never takes a purchase or an order with it.
// Errors name the field and never quote its value.
package salla

import "github.com/awda/awda/shop"

func storeID(merchant string) shop.StoreID { return shop.StoreID("salla-" + merchant) }

// unreadableError names a field that Awda needs and cannot read.
type unreadableError string

func (field unreadableError) Error() string { return field.Explain().English }

func (field unreadableError) Explain() shop.Explanation { return sayUnreadable(string(field)) }
