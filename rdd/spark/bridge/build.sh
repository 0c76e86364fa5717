#!/bin/sh
# Builds ../bridge.jar, which the binary embeds. It needs a JDK, and SPARK_HOME set to Spark 4.
set -eu
cd "$(dirname "$0")"
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
javac --release 17 -proc:none -cp "$SPARK_HOME/jars/*" -d "$classes" ./*.java
# The sources go in too, so that a test can tell a stale jar.
cp ./*.java "$classes"
jar --create --no-manifest --date 2000-01-01T00:00:00Z --file ../bridge.jar -C "$classes" .
