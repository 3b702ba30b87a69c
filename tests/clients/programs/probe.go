// probe http|aws URL...: requests each URL, and prints the roots that Go has loaded.
package main

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

func get(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// awsCaller uses an HTTP client of the program's own, which the SDK refuses if AWS_CA_BUNDLE is set.
func awsCaller() func(string) error {
	settings, err := config.LoadDefaultConfig(context.Background(),
		config.WithHTTPClient(&http.Client{}),
		config.WithRegion("test"),
		config.WithRetryMaxAttempts(1),
		config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider("test", "test", "")),
		config.WithEC2IMDSClientEnableState(imds.ClientDisabled),
	)
	if err != nil {
		log.Fatal(err)
	}
	return func(url string) error {
		client := sts.NewFromConfig(settings, func(options *sts.Options) { options.BaseEndpoint = &url })
		_, err := client.GetCallerIdentity(context.Background(), nil)
		return err
	}
}

func printRoots() {
	pool, err := x509.SystemCertPool()
	if err != nil {
		log.Fatal(err)
	}
	for _, subject := range pool.Subjects() {
		var name pkix.RDNSequence
		if _, err := asn1.Unmarshal(subject, &name); err != nil {
			log.Fatal(err)
		}
		fmt.Println("root:", name)
	}
}

func main() {
	call := get
	if os.Args[1] == "aws" {
		call = awsCaller()
	}
	for _, url := range os.Args[2:] {
		if err := call(url); err != nil {
			fmt.Fprintln(os.Stderr, "failed:", url, err)
		}
	}
	printRoots()
}
