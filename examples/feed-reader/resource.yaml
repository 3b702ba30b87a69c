apiVersion: feeds.example.com/v1
kind: FeedReader
metadata: {name: news, namespace: default}
spec:
  host: news.apps.example.com
