// Package providers is the contract between Awda and the services that carry its messages.
// Each subpackage implements it for one service, such as Twilio or an SMTP server.
//
// # Sending
//
// A [Sender] makes one attempt at a [Message], and reports a [Result]. The result's [Outcome] says
// what the attempt proves, because a reminder must never be sent twice. Only proof that the
// service did not take a message allows another attempt. Whatever proves nothing, such as a
// timeout or an unreadable reply, is [Unknown]. That is also the zero value.
//
// # Optional abilities
//
// Awda finds out what else a Sender can do by type assertion. A [Finder], a [Replayer] and a
// [Listener] can each settle an unknown outcome later. A [Checker] tests its account without
// sending. A [Pacer] and a [DailyLimiter] state the service's limits. A [TemplateLister] and a
// [TemplateSubmitter] manage wording that the service stores, and a [NamedSender] has a name
// that phones show. A [MediaFetcher] downloads the pictures and voice notes that people reply with.
//
// # Adding a provider
//
// A provider's package has a Config struct and a function New(Config) (Sender, error), which
// makes no outside call. The Config's JSON fields are the merchant's settings. The console's form
// and the API's schema are made from them, as [Description] explains. A new provider needs:
//
//   - its package, with a test that runs the shared contract in internal/testkit/providertest;
//   - one entry in internal/app/providers.go;
//   - its name, the labels of its settings and any problems of its own in the console's locales.
package providers
