// Package shop is the vocabulary that Awda's packages share. It belongs to no platform, does no I/O and imports nothing
// else of Awda's. An adapter, such as the one for Salla, translates its platform's shapes into these types, so that no
// other package needs to know those shapes.
//
// A [Store] is one merchant's shop. A shopper leaves a [Cart] in it, and may later place an [Order]. Awda learns of
// both from an [Event]. Every id is unique only within its store, so a [StoreID] goes with it everywhere.
//
// A [Person] is a shopper as one cart or order shows them. Their phone number and email are each an [Address], which is
// normalised so that every spelling of one number compares equal. Awda matches people by [Identifier], a keyed hash of
// an address or a customer id, and so most tables hold no address at all. What must be read again later, such as the
// text of a message, is encrypted by a [Sealer].
//
// A [Problem] says what is wrong with a value that a user gave, with a code that the console can translate.
// [FieldErrors] collects the problems of one request.
package shop
