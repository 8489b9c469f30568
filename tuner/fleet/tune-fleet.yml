# Tunes every host of an inventory, and leaves one profile for each instance type.
#
#   ansible-playbook -i INVENTORY --forks 50 tune-fleet.yml -e spintune_output=profiles
#
#   spintune_output    directory on this machine (default: ./profiles)
#   spintune_program   pg_spintune on the hosts (default: the one on their PATH)
#   spintune_local     pg_spintune on this machine, for merging (default: the one on PATH)
#   spintune_options   list of more options for "tune"
#   spintune_instance  a host's instance type, where DMI does not give it
#   spintune_hosts     which hosts (default: all)
- name: Tune PostgreSQL's spinlock for each instance type
  hosts: "{{ spintune_hosts | default('all') }}"
  gather_facts: false
  vars:
    output: "{{ [lookup('env', 'PWD'), spintune_output | default('profiles') | expanduser] | path_join }}"
    collected: "{{ output }}/.hosts/{{ inventory_hostname }}"
    tune: >-
      {{ [spintune_program | default('pg_spintune'), 'tune', '--json', '-o', temp_directory.path ~ '/profile']
         + (['--instance', spintune_instance] if spintune_instance is defined else [])
         + spintune_options | default([]) }}
    tuned_hosts: "{{ ansible_play_hosts | map('extract', hostvars) | selectattr('spintune_type', 'defined') | list }}"
  tasks:
    - name: Make a temporary directory
      ansible.builtin.tempfile:
        state: directory
        prefix: pg_spintune-
      register: temp_directory

    - name: Tune and collect
      block:
        - name: Tune
          ansible.builtin.command:
            argv: "{{ tune }}"
          register: first_pass

        - name: Note the instance type and the winner
          vars:
            profile: "{{ first_pass.stdout | from_json }}"
          ansible.builtin.set_fact:
            spintune_type: >-
              {{ (profile.cpu.instance or [profile.cpu.arch, profile.cpu.core, profile.cpu.usable_cpus ~ 'cpu'] | join('-'))
                 | regex_replace('^[.-]|[^A-Za-z0-9._-]', '_') }}
            spintune_result:
              host: "{{ inventory_hostname }}"
              is_tuned: "{{ profile.verdict == 'tuned' }}"
              configuration: "{{ [profile.lock, profile.parameters | default({})] }}"
              low: "{{ profile.speedup.low }}"

        # Hosts of one type may pick different finalists.  All then try the surest one.
        - name: Choose one lock for each type
          vars:
            winners: >-
              {{ tuned_hosts | selectattr('spintune_type', 'eq', spintune_type) | map(attribute='spintune_result')
                 | selectattr('is_tuned') | sort(attribute='low') | list }}
          ansible.builtin.set_fact:
            spintune_leader: "{{ winners[-1].host if winners and winners[-1].configuration != spintune_result.configuration else '' }}"

        - name: Send the chosen lock
          when: spintune_leader != ''
          ansible.builtin.copy:
            content: "{{ hostvars[spintune_leader].first_pass.stdout | from_json | to_json }}"
            dest: "{{ temp_directory.path }}/profile.json"
            mode: "0600"

        # If this fails, the host's first profile is still whole, and is used.
        - name: Confirm the chosen lock
          when: spintune_leader != ''
          ansible.builtin.command:
            argv: "{{ tune + ['--candidate', temp_directory.path] }}"
          ignore_errors: true

        - name: Keep what an earlier run collected
          delegate_to: localhost
          become: false
          ansible.builtin.command:
            argv: [mv, --backup=numbered, -T, "{{ collected }}", "{{ collected }}.kept"]
            removes: "{{ collected }}"

        # A second pass leaves the first beside it, in profile.kept-1.
        - name: List the files
          ansible.builtin.find:
            paths: "{{ temp_directory.path }}"
            recurse: true
          register: written

        - name: Collect the profile
          ansible.builtin.fetch:
            src: "{{ item }}"
            dest: "{{ collected }}/{{ '' if item | dirname | basename == 'profile' else 'first-pass/' }}"
            flat: true
          loop: "{{ written.files | map(attribute='path') | reject('eq', temp_directory.path ~ '/profile.json') | list }}"

      always:
        - name: Remove the temporary directory
          ansible.builtin.file:
            path: "{{ temp_directory.path }}"
            state: absent

    - name: Merge the hosts of each type
      run_once: true
      delegate_to: localhost
      become: false
      ansible.builtin.command:
        argv: >-
          {{ [spintune_local | default('pg_spintune'), 'merge', '-o', output ~ '/' ~ item, '--']
             + tuned_hosts | selectattr('spintune_type', 'eq', item) | map(attribute='spintune_result.host') | list }}
        chdir: "{{ output }}/.hosts"
      loop: "{{ tuned_hosts | map(attribute='spintune_type') | unique | list }}"
      register: merged

    - name: Show the verdicts
      run_once: true
      ansible.builtin.debug:
        msg: "{{ item.stdout_lines | select('match', 'CFLAGS|Member|Verdict|Warning|What this replaced') | list }}"
      loop: "{{ merged.results }}"
      loop_control:
        label: "{{ output }}/{{ item.item }}"
