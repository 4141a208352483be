package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/workpile/workpile/catalog/place"
)

// signIn sends no secret until the server has shown a key that we know. A server has several and shows one, so
// after a key that does not fit it is asked for one of another type.
func signIn(ctx context.Context, u place.URL) (*sftpSession, error) {
	methods, err := loginMethods(u)
	if err != nil {
		return nil, unavailable(err)
	}
	checkKey, err := readTrust(u)
	if err != nil {
		return nil, unavailable(err)
	}
	algorithms := []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	}
	var untrusted error
	for len(algorithms) > 0 {
		var shown ssh.PublicKey
		var verdict error
		session, err := handshake(ctx, u.Server(), &ssh.ClientConfig{
			User: u.User, Auth: methods, HostKeyAlgorithms: algorithms,
			HostKeyCallback: func(host string, address net.Addr, key ssh.PublicKey) error {
				shown, verdict = key, checkKey(host, address, key)
				return verdict
			},
		})
		if err == nil {
			return session, nil
		}
		_, isUnmatched := errors.AsType[*ssh.AlgorithmNegotiationError](err)
		switch {
		case isUnmatched:
			return nil, unavailable(cmp.Or(untrusted, err))
		case errors.Is(verdict, errUnknownHost):
			return nil, unavailable(verdict)
		case verdict != nil:
			untrusted = cmp.Or(untrusted, verdict)
			algorithms = slices.DeleteFunc(slices.Clone(algorithms), func(name string) bool {
				return name == shown.Type() || shown.Type() == ssh.KeyAlgoRSA && strings.HasPrefix(name, "rsa-")
			})
		case shown == nil || isCut(err):
			return nil, passing{err}
		default:
			return nil, refusal{fmt.Errorf("the server does not let %s in: %w", u.User, err)}
		}
	}
	return nil, unavailable(untrusted)
}

// unavailable keeps only an error's text, so that a missing key file is not taken for a missing file on the server.
func unavailable(err error) error { return fmt.Errorf("%w: %s", ErrUnavailable, err.Error()) }

func isCut(err error) bool {
	return errors.As(err, new(*net.OpError)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func handshake(ctx context.Context, server string, config *ssh.ClientConfig) (*sftpSession, error) {
	conn, err := dial(ctx, "tcp", server)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	secured, channels, requests, err := ssh.NewClientConn(conn, server, config)
	if err != nil {
		return nil, err // it has closed the connection
	}
	client, err := sftp.NewClient(ssh.NewClient(secured, channels, requests))
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("start SFTP (%s): %w", err.Error(), io.ErrUnexpectedEOF) // the login was good, so trying again locks nothing
	}
	return &sftpSession{Client: client, network: conn}, nil
}

// inSSHDirectory names a file of the account that this process runs as.
func inSSHDirectory(name string) string {
	home, _ := os.UserHomeDir() // with none, no such file is found
	return filepath.Join(home, ".ssh", name)
}

func loginMethods(u place.URL) (methods []ssh.AuthMethod, err error) {
	names := u.Settings["key"]
	if len(names) == 0 && u.Password == "" {
		for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
			if _, err := os.Stat(inSSHDirectory(name)); err == nil {
				names = append(names, inSSHDirectory(name))
			}
		}
	}
	signers := make([]ssh.Signer, len(names))
	for i, name := range names {
		if signers[i], err = readKey(name, u.Settings.Get("passphrase")); err != nil {
			return nil, err
		}
	}
	if len(signers) > 0 {
		methods = append(methods, ssh.PublicKeys(signers...))
	}
	if u.Password != "" {
		// Some servers ask for the password only as a question.
		methods = append(methods, ssh.Password(u.Password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{u.Password}, len(questions)), nil
		}))
	}
	if len(methods) == 0 {
		return nil, errors.New("there is nothing to sign in with: give the URL a password, or ?key=FILE")
	}
	return methods, nil
}

func readKey(name, passphrase string) (ssh.Signer, error) {
	if strings.Contains(name, "PRIVATE KEY") {
		return nil, errors.New("key takes the path of a file, and not the key itself")
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("key: %w", err)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if errors.As(err, new(*ssh.PassphraseMissingError)) {
		if passphrase == "" {
			return nil, fmt.Errorf("the key %s is encrypted: give the URL its passphrase", name)
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	switch {
	case err == nil:
		return signer, nil
	case strings.HasPrefix(string(text), "PuTTY-"):
		return nil, fmt.Errorf("the key %s is in PuTTY's format: export it from PuTTYgen as an OpenSSH key", name)
	}
	return nil, fmt.Errorf("the private key %s cannot be read: %w", name, err)
}

var errUnknownHost = errors.New("the server's host key is unknown")

// readTrust returns a check for the keys that a server may have: those of host_key, or else those in a known_hosts file.
func readTrust(u place.URL) (ssh.HostKeyCallback, error) {
	const changed = "another machine may be posing as it, so ask its owner whether the key has changed"
	if fingerprints := u.Settings["host_key"]; len(fingerprints) > 0 {
		return func(_ string, _ net.Addr, key ssh.PublicKey) error {
			for _, given := range fingerprints {
				if "SHA256:"+strings.TrimPrefix(strings.TrimRight(given, "="), "SHA256:") == ssh.FingerprintSHA256(key) {
					return nil
				}
			}
			return fmt.Errorf("the server's host key is %s, which is not that of host_key: %s", ssh.FingerprintSHA256(key), changed)
		}, nil
	}
	file := cmp.Or(u.Settings.Get("known_hosts"), inSSHDirectory("known_hosts"))
	known, err := knownhosts.New(file)
	if Vanished(err) {
		known, err = knownhosts.New()
	}
	return func(host string, address net.Addr, key ssh.PublicKey) error {
		err, fingerprint := known(host, address, key), ssh.FingerprintSHA256(key)
		mismatch, isMismatch := errors.AsType[*knownhosts.KeyError](err)
		switch {
		case !isMismatch:
			return err
		case len(mismatch.Want) > 0:
			return fmt.Errorf("the server's host key is %s, which is not that in line %d of %s: %s", fingerprint, mismatch.Want[0].Line, file, changed)
		}
		return fmt.Errorf("%w. If its owner confirms the fingerprint, give the URL the setting host_key=%s or add this line to %s: %s",
			errUnknownHost, fingerprint, file, knownhosts.Line([]string{host}, key))
	}, err
}
