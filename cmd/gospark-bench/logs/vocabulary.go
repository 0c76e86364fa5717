package logs

import "strings"

// vocabulary holds what lines are made of, each list with its most common entry first.
// Entries may hold the {slots} of generator.fill.
type vocabulary struct {
	services, hosts, logins, nouns                   []string
	otherMethods, protocols, paths, referers, agents []string
	messages, troubles, syslogEvents                 []string
	countries, categories, orderStates, orderNotes   []string
}

func newVocabulary() vocabulary {
	return vocabulary{
		services: strings.Fields(`gateway checkout search billing auth catalog cart inventory shipping
			notifications recommendations payments reviews media profile scheduler ledger exports fraud-detection admin`),
		hosts:  strings.Fields("web-01 web-02 web-03 api-01 api-02 db-01 db-02 cache-01 batch-01 bastion mail-01 build-07"),
		logins: strings.Fields("root admin deploy ubuntu test postgres git oracle backup guest ci monitor ftp pi www-data"),
		nouns: strings.Fields(`lamp chair table kettle jacket boots camera cable monitor keyboard blanket bottle
			backpack notebook pencil speaker helmet tent mirror clock pillow router charger sandals umbrella
			toaster wallet candle basket ladder hammer stapler puzzle guitar scarf thermos`),
		otherMethods: strings.Fields("POST HEAD PUT DELETE OPTIONS"),
		protocols:    strings.Fields("HTTP/1.1 HTTP/2.0"),
		paths: strings.Fields(`/products/{id} / /api/v1/users/{id}/orders /static/js/app.min.js /search?q={word}&page={n}
			/images/products/{id}/thumbnail.jpg /api/v1/cart /static/css/site.css /favicon.ico /login /healthz
			/blog/2024/03/choosing-a-{word}.html /checkout/confirm?session={session} /robots.txt /wp-login.php`),
		referers: strings.Fields(`- https://shop.example/ https://shop.example/products/{id}
			https://search.example/?q={word}+{word} https://news.example/item?id={id}`),
		agents: []string{
			"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/122.0.0.0 Safari/537.36",
			"Mozilla/5.0 (iPhone; CPU iPhone OS 17_3 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
			"Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0",
			"curl/8.5.0",
			"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.3 Safari/605.1.15",
			"Mozilla/5.0 (compatible; ExampleBot/2.1; +https://search.example/bot.html)",
			"Go-http-client/2.0",
			"python-requests/2.31.0",
			"kube-probe/1.29",
		},
		messages: []string{
			"request completed for user {user} in session {session}",
			"cache hit for key {word}:{id} on {host}",
			"fetched {n} rows from MySQL table {word}_items for user {user}",
			"published event {word}.updated to partition {n} at offset {id}",
			"health check passed",
			"wrote block blk_{id} of {n} MB to HDFS at /warehouse/{word}/part-{n}",
			"accepted connection from {ip} port {port}",
			"refreshed token for user {user}, trace {hex}",
			"scheduled job reindex-{word} finished: {n} documents updated, {n} skipped, next run in {n} seconds",
		},
		troubles: []string{
			"upstream Timeout after {n} ms calling {host} for user {user}",
			"lost connection to MySQL server at {host} during query, attempt {n}",
			"could not replicate block blk_{id} in HDFS: only {n} datanodes are reachable",
			"payment declined for user {user}: insufficient funds, trace {hex}",
			"read tcp {ip}:{port}: i/o timeout",
			"deadlock found in MySQL when trying to lock {word}_items; restarting the transaction",
			"rate limit exceeded for client {ip}: {n} requests in the last second",
			"TIMEOUT waiting for a free worker; queue depth is {n}",
		},
		syslogEvents: []string{
			"systemd[1]: Started Session {id} of User {login}.",
			"sshd[{port}]: Failed password for {login} from {ip} port {port} ssh2",
			"CRON[{port}]: pam_unix(cron:session): session opened for user {login} by (uid=0)",
			"kernel: [{id}.{port}] [UFW BLOCK] IN=eth0 OUT= SRC={ip} DST=192.0.2.10 LEN={n} PROTO=TCP SPT={port} DPT=22",
			"sshd[{port}]: Accepted publickey for {login} from {ip} port {port} ssh2: ED25519 SHA256:{hex}",
			"postfix/smtpd[{port}]: disconnect from unknown[{ip}] ehlo=1 quit=1 commands=2",
			"sshd[{port}]: Failed password for invalid user {word} from {ip} port {port} ssh2",
			"sudo: {login} : TTY=pts/0 ; PWD=/srv/{word} ; USER=root ; COMMAND=/usr/bin/systemctl restart nginx",
		},
		countries:   strings.Fields("US DE GB FR IN JP BR CA AU NL ES IT SE PL MX KR CH NO ZA NZ"),
		categories:  strings.Fields("home electronics clothing outdoors office kitchen toys music garden tools sports books"),
		orderStates: strings.Fields("delivered shipped pending cancelled returned"),
		orderNotes: []string{
			"",
			"standard delivery from warehouse {n}",
			"gift wrap the {word} and leave out the receipt",
			`"leave at door {n}, ring twice"`,
			"discount code {word}-{id} applied at checkout",
			`"replaces the ""{word}"" of order {id}, which arrived damaged"`,
		},
	}
}
