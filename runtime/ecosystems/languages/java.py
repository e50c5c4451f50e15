"""Java and the other JVM languages, with Maven and Gradle. Their commands are not found yet."""

import os
from pathlib import Path

from ..ecosystem import Cache, Ecosystem


def _maven_variables(cache: Path) -> dict[str, str]:
    return {"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -Dmaven.repo.local={cache}".strip()}


ECOSYSTEM = Ecosystem(
    setup_files=("pom.xml", "*.gradle", "*.gradle.kts"),
    source_suffixes=(".java", ".kt", ".scala", ".groovy"),
    output_folders=("target",),
    caches=(
        Cache(
            name="maven",
            defaults=("~/.m2/repository",),
            files=("pom.xml",),
            words=("mvn", "mvnw"),
            linked=r"(?!.*SNAPSHOT).*\.(jar|war|aar|zip|gz|exe)",
            more_variables=_maven_variables,
        ),
        Cache(
            name="gradle",
            variables=("GRADLE_USER_HOME",),
            defaults=("~/.gradle",),
            files=("*.gradle", "*.gradle.kts"),
            words=("gradle", "gradlew"),
            parts=("caches/modules-2", "wrapper", "jdks", "init.d", "init.gradle"),
            linked=r"caches/modules-2/files-[^/]+/.*[^/]|wrapper/dists/[^/]+/[^/]+/[^/]+/|jdks/[^/]+/",
            settings=("gradle.properties",),
        ),
    ),
    toolchains=("~/.sdkman", "~/.jdks", "~/Library/Java", "~/.m2/wrapper"),
    settings_files=(
        *("~/.m2/settings.xml", "~/.m2/toolchains.xml", "~/.testcontainers.properties"),
        *("~/.gradle/gradle.properties", "$GRADLE_USER_HOME/gradle.properties"),
    ),
    credentials=("~/.m2/settings-security.xml",),
    shared_folders=("~/.m2", "~/.gradle"),
    library_variables=("CLASSPATH",),
    script_suffixes=(".jar",),
    path_dependencies={"pom.xml": (r"<systemPath>([^<]+)<",)},
)
