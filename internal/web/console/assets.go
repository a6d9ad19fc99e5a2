package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"sync"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/awda/awda/internal/base/sliceutil"
)

const assetRoute = "/assets/"

//go:embed assets
var assetFiles embed.FS

// assetBase is the path under which assets are served. It holds a digest of them all, so browsers may cache them for
// good.
var assetBase = sync.OnceValue(func() string {
	digest := sha256.New()
	_ = fs.WalkDir(assetFiles, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		content, _ := assetFiles.ReadFile(name)
		digest.Write(content)
		return nil
	})
	return assetRoute + hex.EncodeToString(digest.Sum(nil)[:6]) + "/"
})

// assets serves the embedded files under any digest, because two versions of Awda may run together during an upgrade.
// Only a request for the current digest may be cached.
func assets() http.Handler {
	router := chi.NewRouter()
	router.With(middleware.Compress(5)).Get(assetRoute+"{version}/*", func(w http.ResponseWriter, r *http.Request) {
		if assetRoute+chi.URLParam(r, "version")+"/" == assetBase() {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, assetFiles, "assets/"+chi.URLParam(r, "*"))
	})
	return router
}

func assetsMatching(pattern string) []string {
	paths, _ := fs.Glob(assetFiles, "assets/"+pattern) // the pattern is valid
	return sliceutil.Map(paths, path.Base)
}
