# Servers for the integration tests: see docs/databases.md. The passwords are no secret, so every
# port is bound to loopback, and away from the one that a server of your own would have.
name: rowdelta

x-patience: &patience
  interval: 2s
  timeout: 5s
  retries: 60

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: Rowdelta-1
    ports: ["127.0.0.1:15432:5432"]
    healthcheck:
      <<: *patience
      # Over TCP, because the server that initialises the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: Rowdelta-1
    ports: ["127.0.0.1:13306:3306"]
    healthcheck:
      <<: *patience
      test: [CMD, mysql, --host=127.0.0.1, --user=root, --password=Rowdelta-1, --execute=SELECT 1]

  sqlserver:
    image: mcr.microsoft.com/mssql/server:2022-latest
    platform: linux/amd64
    environment:
      # Starting this service accepts Microsoft's licence for the free Developer edition.
      ACCEPT_EULA: "Y"
      MSSQL_PID: Developer
      MSSQL_SA_PASSWORD: Rowdelta-1
    ports: ["127.0.0.1:11433:1433"]
    healthcheck:
      <<: *patience
      test: [CMD, /opt/mssql-tools18/bin/sqlcmd, -C, -b, -S, 127.0.0.1, -U, sa, -P, Rowdelta-1, -Q, SELECT 1]
