# A small spec in the shape of the distributions' own.
%global debug_package %{nil}
%global pgdir /usr/pgsql

Name: postgresql
Version: 1
%if 0%{?suse_version}
Release: 100
%else
Release: 2%{?dist}
%endif
Summary: PostgreSQL client programs
License: PostgreSQL
Source0: postgresql.tar

%description
Client programs and libraries.

%package server
Summary: PostgreSQL server

%description server
The server.

%prep
%setup -q

%build
CFLAGS="${CFLAGS:-%optflags}"
export CFLAGS
./configure --prefix=%{pgdir} --disable-rpath --without-readline --without-zlib --without-icu
make %{?_smp_mflags}

%install
make DESTDIR=%{buildroot} install

%pre server
echo "making the user"

%files
%{pgdir}
%exclude %{pgdir}/bin/postgres

%files server
%{pgdir}/bin/postgres

%changelog
