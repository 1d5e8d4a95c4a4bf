# `make rpm` gives the version. On the RHEL family, libsvm is in EPEL.
Name:           qwatt
Version:        %{qwatt_version}
Release:        1%{?dist}
Summary:        Wait-time and energy analysis for HPC clusters
# The source is under the MIT licence; the program links the GNU Scientific Library.
License:        MIT AND GPL-3.0-or-later
Source0:        qwatt-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig gsl-devel libsvm-devel sqlite-devel zlib-devel
BuildRequires:  libarchive-devel json-c-devel libmicrohttpd-devel
Requires:       tzdata
Recommends:     gnuplot

%description
From the accounting log of Slurm, Grid Engine, LSF or PBS, qwatt tells why
jobs wait, where energy and GPUs are wasted, and what another scheduling
policy would do.

%prep
%setup -q

%build
%set_build_flags
%make_build

%install
%make_install PREFIX=%{_prefix}

%files
%license LICENSE
%{_bindir}/qwatt
%{_mandir}/man1/qwatt.1*
%{_datadir}/bash-completion/completions/qwatt
%{_datadir}/qwatt
%doc %{_datadir}/doc/qwatt
%{_prefix}/lib/systemd/system/qwatt-*
