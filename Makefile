# "make release" builds an archive for each platform, and their checksums, into dist/.

VERSION   ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
DIST      ?= dist
GOBUILD   ?= CGO_ENABLED=0 go build -trimpath
LDFLAGS    = -s -w -X github.com/rowdelta/rowdelta/internal/cli.version=$(VERSION)

.PHONY: build release $(PLATFORMS)

build:
	$(GOBUILD) -ldflags '$(LDFLAGS)' ./cmd/rowdelta

release: $(PLATFORMS)
	cd $(DIST) && sha256sum rowdelta-$(VERSION)-* > checksums.txt

name     = rowdelta-$(VERSION)-$@
platform = GOOS=$(word 1,$(subst -, ,$@)) GOARCH=$(word 2,$(subst -, ,$@))
pack     = $(if $(filter windows-%,$@),zip -qr $(name).zip,tar -czf $(name).tar.gz)

# The libraries' licences ask to be passed on with the binary.
$(PLATFORMS):
	rm -rf $(DIST)/$(name) $(DIST)/$(name).*
	$(platform) $(GOBUILD) -ldflags '$(LDFLAGS)' -o $(DIST)/$(name)/ ./cmd/rowdelta
	git archive HEAD LICENSE README.md CHANGELOG.md docs examples | tar -xf - -C $(DIST)/$(name)
	modules=$$($(platform) go list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}' ./cmd/rowdelta | sort -u) && \
		find $$modules -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) -exec tail -n +1 {} + | \
		sed "s|^==> $$(go env GOMODCACHE)/|==> |" > $(DIST)/$(name)/THIRD-PARTY-LICENSES
	cd $(DIST) && $(pack) $(name) && rm -r $(name)
