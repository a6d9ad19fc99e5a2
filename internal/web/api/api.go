// Package api serves the JSON API under /api/v1, and its OpenAPI document.
//
// The structs that requests and replies embed are exported only because huma skips unexported fields. The name of a type
// in a body is also its schema's name in the OpenAPI document, so it must not change.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web"
)

const basePath = "/api/v1"

// Config is what the API needs.
type Config struct {
	web.Services
	Idempotency idempotency.Keys
	Pool        *pgxpool.Pool // holds the counters of the rate limit
	Now         func() time.Time
	Logger      *slog.Logger
}

type server struct {
	Config
	api huma.API
}

// Mount adds everything under /api/v1 to a router.
func Mount(router chi.Router, config Config) {
	routes := chi.NewRouter()
	routes.Use(middleware.SetHeader("Cache-Control", "no-store"), requireText)
	routes.NotFound(noSuchRoute)
	routes.MethodNotAllowed(noSuchMethod(routes))

	s := &server{Config: config, api: humachi.New(routes, humaConfig())}
	fleet, store := scope{server: s, middlewares: huma.Middlewares{s.authorize}}, s.storeScope()
	s.addStores(fleet.tagged("Stores"), store.tagged("Stores"))
	s.addChanges(store.tagged("Stores"))
	s.addChannels(store.tagged("Channels"))
	s.addGuard(store.tagged("Channels"))
	s.addPolicies(store.tagged("Policies"))
	s.addPreviews(store)
	s.addJourneys(store)
	s.addCatalog(store)
	s.addConsents(store.tagged("Consents"))
	s.addCarts(store.tagged("Carts"))
	s.addDecisions(store.tagged("Carts"))
	s.addConversations(store.tagged("Conversations"))
	s.addDeadLetters(fleet.tagged("Dead letters"), store.tagged("Dead letters"))
	s.addConnection(store.tagged("Stores"))
	s.addSweeps(store.tagged("Reconciliation"))
	s.addRereads(store.tagged("Reconciliation"))
	s.addAlerts(fleet.tagged("Alerts"), store.tagged("Alerts"))
	s.addOverviews(fleet.tagged("Stores"), store.tagged("Stores"))
	s.addDrafts(store.tagged("Policies"))
	s.addSeasons(store.tagged("Policies"))
	s.addProgrammes(store.tagged("Policies"))
	s.addReports(store.tagged("Reports"))
	s.addABTests(store.tagged("Reports"))
	s.addMembers(store.tagged("Access"))
	s.addShoppers(store.tagged("Consents"))
	s.addAudit(fleet.tagged("Access"), store.tagged("Access"))
	s.addEvents(store)
	s.addEndpoints(store.tagged("Webhooks"))
	s.addDeliveries(store.tagged("Webhooks"))
	s.addSources(store.tagged("Sources"))
	s.addStorefront(store.tagged("Consent"))
	s.addWhatsApp(store.tagged("Channels"))
	s.addLinkHost(store.tagged("Channels"))
	s.addAlertEmails(store.tagged("Alerts"))

	router.Method(http.MethodGet, basePath+"/openapi.json", serveOpenAPI(s.api))
	router.Mount(basePath, s.authenticate(s.limitRate(routes)))
}

// humaConfig leaves out huma's own routes and its $schema links.
func humaConfig() huma.Config {
	const scheme = "bearer"
	schemas := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[ErrorModel]())
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "Awda", Version: "1",
				Description: "Abandoned-cart recovery for Salla stores. Clients must expect new fields and new enum values.",
			},
			OnAddOperation: []huma.AddOpFunc{describeIDsAsText},
			Servers:        []*huma.Server{{URL: basePath}},
			Security:       []map[string][]string{{scheme: {}}},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{scheme: {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:                      huma.DefaultFormats,
		Transformers:                 []huma.Transformer{convertHumaError},
		RejectUnknownQueryParameters: true,
	}
}

func serveOpenAPI(api huma.API) http.HandlerFunc {
	document := sync.OnceValue(func() []byte { // on first use, since encoding it takes longer than the rest of the start
		encoded, err := json.Marshal(api.OpenAPI())
		if err != nil {
			panic(err) // it is made from this package's types alone
		}
		return encoded
	})
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(document()) // a failure means that the client has gone
	}
}

// A scope is the path prefix, the parameters, the middlewares and the OpenAPI tags that a set of routes shares.
type scope struct {
	*server
	prefix      string
	parameters  []*huma.Param
	middlewares huma.Middlewares
	tags        []string
}

// tagged returns a scope whose routes the OpenAPI document lists under a heading.
func (in scope) tagged(heading string) scope {
	in.tags = []string{heading}
	return in
}

// handle adds a route. The handler may return any error, which is then classified for the client.
func handle[In, Out any](in scope, op huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	access.Operation(op.OperationID).MustHaveRule()
	op.Path, op.Parameters, op.Middlewares = in.prefix+op.Path, slices.Clone(in.parameters), in.middlewares
	op.Tags = append(op.Tags, in.tags...)
	in.acceptIdempotencyKey(&op)
	op.Middlewares = append(slices.Clip(op.Middlewares), limitBody)
	huma.Register(in.api, op, func(ctx context.Context, input *In) (*Out, error) {
		output, err := handler(ctx, input)
		if err != nil {
			return nil, in.problem(ctx, op.OperationID, err)
		}
		return output, nil
	})
}

// none is a request with no input, or a reply with no body.
type none struct{}

// reply is a reply with a JSON body.
type reply[T any] struct{ Body T }

// replyWith makes a handler's results of a body and an error. The body is not sent if there is an error.
func replyWith[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }
